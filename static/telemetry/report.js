import { element, notice } from "../common/dom.js";
import { counted } from "../common/format.js";

/** What a worker says of a poll, as notices. */
export function reportNotices(report) {
  if (report.ok) {
    const read = `It answered with ${counted(Object.keys(report.metrics).length, "metric")}.`;
    return [notice("good", read), ...report.warnings.map((warning) => notice("warning", warning))];
  }
  const remedy = report.remedy ? [element("pre", { class: "remedy" }, report.remedy)] : [];
  return [element("div", { class: "notice bad", role: "alert" }, element("p", {}, report.detail), ...remedy)];
}
