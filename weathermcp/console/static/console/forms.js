// A second click would send the form again, and the reply to the first would be lost.
const HOLD_MS = 5000;
let sentAt = -Infinity;

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - sentAt < HOLD_MS) event.preventDefault();
  else sentAt = event.timeStamp;
});
addEventListener("pageshow", (event) => {
  sentAt = -Infinity; // After Back.
  // An edit form from the back-forward cache shows values that may have changed since.
  if (event.persisted && document.querySelector("[name=form-revision]")) {
    location.replace(location.pathname + location.search); // A reload could send a form again.
  }
});
