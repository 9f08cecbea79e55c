import { drawBoxes } from "../charts/box-chart.js";
import { pageData } from "../common/dom.js";
import { openView } from "../common/view-url.js";
import { startOverlay } from "./overlay.js";

if (document.getElementById("overlay")) startOverlay(pageData("overlay-choice"));

for (const holder of document.querySelectorAll("[data-boxes]"))
  drawBoxes(holder, pageData(holder.dataset.boxes));

for (const select of document.querySelectorAll("select[data-view]")) {
  const name = select.dataset.view;
  // Another workload has other runs to overlay and to page through.
  const reset = name === "workload" ? { runs: null, page: null, from: null, to: null } : {};
  select.addEventListener("change", () => openView({ ...reset, [name]: select.value || null }, "#boxes"));
}
