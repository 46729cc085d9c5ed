// Starts Swagger UI, and keeps its dark mode in step with the console's theme.
const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function followTheme() {
  const theme = root.dataset.theme;
  root.classList.toggle("dark-mode", theme === "dark" || (theme !== "light" && prefersDark.matches));
}

followTheme();
prefersDark.addEventListener("change", followTheme);
new MutationObserver(followTheme).observe(root, { attributeFilter: ["data-theme"] });
SwaggerUIBundle({ ...JSON.parse(document.getElementById("swagger-settings").textContent), dom_id: "#swagger-ui" });
