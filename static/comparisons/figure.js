// Shows a figure: its title, legend, panels and tables. The page and the offline report both use this.
import { HeatTable } from "../charts/heat-table.js";
import { IntervalChart } from "../charts/interval-chart.js";
import { savePicture } from "../charts/picture.js";
import { ResultChart } from "../charts/result-chart.js";
import { seriesLegend } from "../charts/series-legend.js";
import { element, notice } from "../common/dom.js";
import { dataTable, downloads, foldedTable, linesTable } from "./figure-table.js";

// More charts than two rows of them are drawn on request, so that what follows stays within reach.
const FIRST_PANELS = 6;

const paragraph = (kind) => (text) => element("p", { class: kind }, text);

/** The lowest and highest value on each shared scale. */
function extents(panels, { from, to } = {}) {
  const found = new Map();
  const include = ({ shared, scale }, value) => {
    if (value == null || (scale === "log" && value <= 0)) return;
    const extent = found.get(shared) ?? found.set(shared, [value, value]).get(shared);
    [extent[0], extent[1]] = [Math.min(extent[0], value), Math.max(extent[1], value)];
  };
  for (const { x, y, traces, guides } of panels) {
    for (const guide of guides) include(y, guide.y);
    for (const point of traces.flatMap((trace) => trace.points)) {
      for (const value of [point.y, point.low, point.high, point.box?.min, point.box?.max]) include(y, value);
      if (x.shared) include(x, point.x);
    }
    for (const { columns } of traces) {
      (columns.high ?? columns.y)?.forEach((value, at) => {
        if (from == null || (columns.x[at] >= from && !(columns.x[at - 1] > to))) include(y, value);
      });
    }
  }
  return ({ shared }) => found.get(shared) ?? [1, 1];
}

/** A row for each measure where that fits, so that a facet's charts stand above each other. */
function columnCount({ chart, panels }) {
  if (chart === "table")
    return panels.some((panel) => panel.x.labels.length > 4) ? 1 : Math.min(panels.length, 2);
  if (chart === "bars" && panels.some((panel) => panel.x.labels.join("").length > 80)) return 1;
  const each = panels.filter((panel) => panel.y.title === panels[0].y.title).length;
  if (each === 1) return chart === "time" ? 1 : Math.min(panels.length, 2);
  return each === 4 ? 2 : Math.min(each, 3);
}

/** One line, however many there are. */
function caveats(warnings) {
  if (warnings.length < 2) return warnings.map((warning) => notice("warning", warning));
  const summary = element("summary", {}, `${warnings.length} warnings: ${warnings[0]}`);
  const list = element("ul", {}, ...warnings.map((warning) => element("li", {}, warning)));
  return [element("details", { class: "caveats notice warning" }, summary, list)];
}

function findingLines(findings) {
  const [shown, rest] = [findings.slice(0, 2), findings.slice(2)].map((part) =>
    part.map(paragraph("finding")),
  );
  return rest.length ? [...shown, element("details", {}, element("summary", {}, "More"), ...rest)] : shown;
}

export class FigureView {
  /** Options: `onHide`, the `range` of a figure over time, and the exports' `address`. */
  constructor(parent, options = {}) {
    Object.assign(this, { parent, charts: [], onHide: () => {} }, options);
    const part = (kind) => element("div", { class: kind });
    this.parts = Object.fromEntries(["head", "legend", "panels", "foot"].map((name) => [name, part(name)]));
    parent.classList.add("figure");
    parent.append(...Object.values(this.parts));
  }

  show(figure, name = "") {
    Object.assign(this, { figure, name, hidden: new Set(figure.hidden) });
    const isNamed = figure.legend.some((key) => key.is_named);
    // A table names its rows, and needs a legend only to bring hidden ones back.
    const hasLegend = isNamed && (figure.chart !== "table" || this.hidden.size);
    const changed = () => {
      this.onHide([...this.hidden]);
      this.writeText();
      this.draw();
    };
    const asLines = !["bars", "boxes", "table"].includes(figure.chart);
    const keys = hasLegend ? seriesLegend(figure.legend, asLines, this.hidden, changed) : [];
    // Last, so that no name moves between the two clicks of a double click.
    this.hiddenCount = element("span", { class: "unpictured" });
    this.parts.legend.replaceChildren(...keys, ...(hasLegend ? [this.hiddenCount] : []));
    this.writeText();
    this.arrange();
    this.draw();
  }

  /** The links and the tables hold what is drawn, so they follow the legend. */
  writeText() {
    const { figure, parts, hidden } = this;
    this.hiddenCount.textContent = hidden.size ? `${hidden.size} hidden: click a name to show it` : "";
    parts.head.replaceChildren(...this.heading(this.name), ...caveats(figure.warnings));
    if (figure.empty) parts.head.append(paragraph("empty")(figure.empty));
    parts.foot.replaceChildren(
      ...this.moreButton(),
      ...findingLines(figure.findings),
      ...this.tables(),
      ...figure.remarks.map(paragraph("hint")),
    );
  }

  get panels() {
    const shown = ({ series }) => !this.hidden.has(series);
    return this.figure.panels.map((panel) => ({ ...panel, traces: panel.traces.filter(shown) }));
  }

  /** The places of the panels that are drawn. */
  get drawnPlaces() {
    const { panels, first_panels: first } = this.figure;
    if (this.showsAll) return [...panels.keys()];
    return first?.length ? first : [...panels.keys()].slice(0, FIRST_PANELS);
  }

  moreButton() {
    const count = this.figure.panels.length;
    if (this.drawnPlaces.length === count) return [];
    const button = element(
      "button",
      { type: "button", class: "small unpictured" },
      `Show all ${count} charts`,
    );
    button.addEventListener("click", () => {
      this.showsAll = true;
      this.writeText();
      this.arrange();
      this.draw();
    });
    return [button];
  }

  /** The address of an export without the hidden series. */
  exported = (file) => {
    const hidden = [...this.hidden].map((name) => `&hide=${encodeURIComponent(name)}`);
    return this.address(file) + hidden.join("");
  };

  fail(message) {
    this.show({ panels: [], legend: [], warnings: [], findings: [], tables: [], remarks: [], caption: [] });
    this.parts.head.replaceChildren(notice("bad", message));
  }

  heading(name) {
    const { title, caption, panels } = this.figure;
    if (!panels.length) return name ? [element("h2", {}, name)] : [];
    const save = element(
      "button",
      { type: "button", class: "link unpictured", "aria-label": `Save as PNG: ${name || title}` },
      "PNG",
    );
    const file = (name || title)
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .slice(0, 80);
    save.addEventListener("click", () =>
      savePicture(this.parent, file).catch((error) => this.parts.head.append(notice("bad", error.message))),
    );
    const links = element(
      "span",
      { class: "downloads" },
      save,
      downloads("numbers", this.address && this.exported),
    );
    const which = this.figure.first_panels?.length ? ", with the contender's worst and best" : "";
    const { length } = this.drawnPlaces;
    const part = length < panels.length ? [`${length} of ${panels.length} charts${which}.`] : [];
    const text = paragraph("hint")([...(name ? [`${title}.`] : []), ...caption, ...part].join(" "));
    return [element("div", { class: "heading" }, element("h2", {}, name || title), text, links)];
  }

  /** Charts are kept while their panels stay the same, so that a zoom keeps the keyboard's focus. */
  arrange() {
    const { chart: kind, title } = this.figure;
    const panels = this.drawnPlaces.map((at) => this.figure.panels[at]);
    const shape = JSON.stringify([kind, panels.map((panel) => [panel.title, panel.x.title, panel.y.title])]);
    if (kind === "time" && shape === this.shape) return;
    this.shape = shape;
    for (const chart of this.charts) chart.destroy();
    const holders = panels.map((panel) =>
      element("div", {}, ...(panel.title ? [element("h3", {}, panel.title)] : [])),
    );
    this.parts.panels.dataset.columns = panels.length && columnCount(this.figure);
    this.parts.panels.dataset.kind = kind;
    this.parts.panels.replaceChildren(...holders);
    this.charts = panels.map((panel, at) => {
      const description = [title, panel.title, panel.y.title].filter(Boolean).join(", ");
      if (kind === "table") return new HeatTable(holders[at], description);
      const drawn = `${description}. The numbers follow as a table.`;
      if (kind !== "time") return new ResultChart(holders[at], kind, drawn);
      holders[at].classList.toggle("lesser", panel.y.style === "ratio");
      return new IntervalChart(holders[at], this.range, drawn);
    });
  }

  draw() {
    const keys = new Map(this.figure.legend.map((key) => [key.name, key]));
    const { panels } = this;
    if (this.range && panels.length) this.range.endS = panels[0].x.positions[1];
    const extent = extents(panels, this.range);
    for (const [at, place] of this.drawnPlaces.entries()) this.charts[at].draw(panels[place], keys, extent);
  }

  tables() {
    const { figure, panels } = this;
    const address = this.address && this.exported;
    const tables = figure.tables.map((table) => ({
      ...table,
      rows: table.rows.filter((_, at) => !this.hidden.has(table.series[at])),
    }));
    const shown = tables
      .filter((table) => table.prominent)
      .map((table) =>
        element(
          "div",
          { class: "answer" },
          element("div", { class: "inline" }, element("h3", {}, table.title), downloads(table.name, address)),
          dataTable(table),
        ),
      );
    const folded = tables
      .filter((table) => !table.prominent)
      .map((table) => foldedTable(table.title, () => table, downloads(table.name, address)));
    if (figure.chart === "time" && figure.panels.length)
      folded.push(
        foldedTable(
          "The numbers",
          () => linesTable({ ...figure, panels }),
          downloads("intervals", this.address, "Every interval and column"),
        ),
      );
    return [...shown, element("div", { class: "folded unpictured" }, ...folded)];
  }
}
