// The offline report: every figure is in the file, and zooms into the points that it holds.
import { Range } from "../charts/time-range.js";
import { element, pageData } from "../common/dom.js";
import { FigureView } from "./figure.js";
import { dataTable } from "./figure-table.js";

const { sections, findings, files } = pageData("report-data");
const shown = new Set();

for (const { name, filter_sentence, figure, zoom, is_extra } of sections) {
  const holder = document
    .getElementById(is_extra ? "more-figures" : "figures")
    .appendChild(element("section"));
  const reset = element("button", { type: "button", class: "unpictured", hidden: "" }, "Show the whole run");
  const range = figure.chart === "time" ? new Range(reset, () => view.draw()) : undefined;
  const view = new FigureView(holder, { range });
  const caption = [filter_sentence, ...figure.caption, range && "Drag to zoom."].filter(Boolean);
  const warnings = figure.warnings.filter((warning) => !shown.has(warning) && shown.add(warning));
  view.show({ ...figure, caption, warnings }, name);
  holder.append(reset);
  if (zoom) range.set(...zoom);
}

document.getElementById("findings").hidden = !findings.rows.length;
document.getElementById("findings").append(dataTable(findings, "tall"));
document.getElementById("files").append(dataTable(files, "tall"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
  document.dispatchEvent(new Event("themechange")),
);
