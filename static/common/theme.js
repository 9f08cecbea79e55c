// Not a module: it must run before the first paint, or a dark page would flash white.
{
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const announce = () => document.dispatchEvent(new Event("themechange"));

  root.dataset.theme = localStorage.getItem("theme") ?? "";
  prefersDark.addEventListener("change", announce);
  document.addEventListener("click", (event) => {
    if (event.target.id !== "theme") return;
    const system = prefersDark.matches ? "dark" : "light";
    const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    root.dataset.theme = next === system ? "" : next;
    localStorage.setItem("theme", root.dataset.theme);
    announce();
  });
}
