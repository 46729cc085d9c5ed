document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const text = target.parentElement.querySelector("pre");
  try {
    await navigator.clipboard.writeText(text.textContent);
    target.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only over HTTPS or on localhost.
    getSelection().selectAllChildren(text);
    target.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (target.textContent = "Copy"), 2000);
});
