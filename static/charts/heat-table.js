// One panel of a figure as a table, its cells tinted by how good they are.
import { element } from "../common/dom.js";
import { counted, number } from "../common/format.js";
import { WRITERS } from "./figure-axes.js";

// Text stays readable on this much of the colour, in either theme.
const STRONGEST = 52;

function cell(point, write) {
  if (!point) return element("td", {}, "–");
  const node = element("td", { class: point.run_ids.length ? "" : "mean" }, element("b", {}, write(point.y)));
  if (point.absolute !== null) node.append(element("small", {}, number(point.absolute)));
  if (point.low !== null)
    node.title = `${write(point.low)} to ${write(point.high)} in ${counted(point.run_ids.length, "run")}`;
  const colour = `var(--colour-${point.heat < 0 ? 4 : 0})`;
  node.style.backgroundColor = `color-mix(in srgb, ${colour} ${Math.abs(point.heat) * STRONGEST}%, var(--page))`;
  return node;
}

export class HeatTable {
  constructor(parent, description) {
    this.frame = element("div", { class: "heat", tabindex: 0, role: "group", "aria-label": description });
    parent.append(this.frame);
  }

  draw({ x, y, traces }) {
    const across = element("th", { colspan: x.labels.length, scope: "colgroup" }, x.title);
    const head = element(
      "thead",
      {},
      ...(x.title ? [element("tr", {}, element("td"), across)] : []),
      element(
        "tr",
        {},
        element("th", { scope: "col" }, y.title),
        ...x.labels.map((label) => element("th", { scope: "col" }, label || "all")),
      ),
    );
    const rows = traces.map(({ series, points }) => {
      const byLabel = new Map(points.map((point) => [point.label, point]));
      const cells = x.labels.map((label) => cell(byLabel.get(label), WRITERS[y.style]));
      return element("tr", {}, element("th", { scope: "row" }, series), ...cells);
    });
    this.frame.replaceChildren(element("table", {}, head, element("tbody", {}, ...rows)));
  }

  destroy() {}
}
