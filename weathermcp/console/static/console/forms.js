// Ignores a second submit within a few seconds. It would post the form again, and the browser would
// drop the reply to the first.
const HOLD_MS = 5000;
let sentAt = -Infinity;

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - sentAt < HOLD_MS) event.preventDefault();
  else sentAt = event.timeStamp;
});
addEventListener("pageshow", (event) => {
  sentAt = -Infinity; // The user may have come Back, to submit again.
  // An edit form from the back-forward cache shows values that may have changed since.
  if (event.persisted && document.querySelector("[name=form-revision]")) {
    location.replace(location.pathname + location.search); // reload() could repeat a POST.
  }
});
