import { element } from "../common/dom.js";
import { MetricChart } from "./metric-chart.js";

/** A grid of charts that come and go with the metrics, in the order in which they are given. */
export class Board {
  constructor(holder, range, cursor) {
    Object.assign(this, { holder, range, cursor, charts: new Map() });
  }

  /** Each panel has a title and lines. */
  draw(panels, bounds, spans) {
    const shown = panels.filter((panel) => panel.lines.length);
    for (const [title, chart] of this.charts) {
      if (shown.some((panel) => panel.title === title)) continue;
      chart.destroy();
      this.charts.delete(title);
    }
    for (const [place, { title, lines }] of shown.entries()) {
      if (!this.charts.has(title)) {
        const chart = new MetricChart(title, this.range, this.cursor);
        this.holder.insertBefore(chart.node, this.holder.children[place] ?? null);
        chart.start();
        this.charts.set(title, chart);
      }
      this.charts.get(title).draw(lines, bounds, spans);
    }
  }
}

export function sectionWithBoard(title, range, cursor) {
  const holder = element("div", { class: "panels" });
  const node = element("section", { hidden: "" }, element("h2", {}, title), holder);
  return { node, board: new Board(holder, range, cursor) };
}
