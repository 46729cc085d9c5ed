// A second click would send the form again, and the reply to the first would be lost.
const HOLD_MS = 5000;
let sentAt = -Infinity;

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - sentAt < HOLD_MS) event.preventDefault();
  else sentAt = event.timeStamp;
});
addEventListener("pageshow", () => (sentAt = -Infinity)); // After Back.
