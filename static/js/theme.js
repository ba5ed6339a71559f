// Loaded before the first paint, so that a chosen theme never flashes the other one.
document.documentElement.dataset.theme = localStorage.theme ?? "";

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-switch-theme]")) return;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (localStorage.theme || system) === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = localStorage.theme = chosen === system ? "" : chosen;
  document.dispatchEvent(new Event("room:theme"));
});
