// A host's telemetry, on the time axis of a live run.
import { TimeChart } from "../charts/time-chart.js";
import { element } from "../common/dom.js";
import { Catalogue } from "../telemetry/lines.js";
import { loadMetrics, loadPoints } from "../telemetry/loading.js";
import { axisName, scaleFor } from "../telemetry/units.js";

// What most often moves when throughput stalls. The host's own page has the rest.
const CHARTS = {
  CPU: {
    "cpu.user_pct": "User",
    "cpu.system_pct": "System",
    "cpu.iowait_pct": "I/O wait",
    "cpu.steal_pct": "Steal",
  },
  "page cache": { "mem.Dirty": "Dirty", "mem.Writeback": "Being written" },
  disk: { "disk.written_bytes_per_s": "Written", "disk.read_bytes_per_s": "Read" },
  sessions: {
    "mysql.threads_running": "Running",
    "mysql.locks.row_waiters": "Row lock wait",
    "mysql.locks.metadata_waiters": "Table lock wait",
    "pg.sessions.active": "Active",
    "pg.waits.lock": "Lock wait",
    "pg.waits.io": "I/O wait",
  },
  "checkpoint age": { "mysql.checkpoint.age_bytes": "Redo", "pg.checkpoint.age_bytes": "WAL" },
};
const CATALOGUE_LASTS_MS = 10_000;

export class HostCharts {
  constructor(parent, range, name) {
    Object.assign(this, { range, name, charts: new Map(), listedAt: Number.NEGATIVE_INFINITY });
    const link = element("a", { href: `/hosts/${encodeURIComponent(name)}/` }, name);
    this.node = parent.appendChild(element("div", {}, element("h2", {}, link)));
  }

  /** `bounds` are seconds of the run, and `zeroS` is its start in epoch seconds. */
  async load(zeroS, [fromS, toS]) {
    if (performance.now() - this.listedAt > CATALOGUE_LASTS_MS || !this.catalogue.entries.length) {
      this.catalogue = new Catalogue((await loadMetrics(this.name)).results, "apart");
      this.listedAt = performance.now();
    }
    const groups = Object.entries(CHARTS)
      .map(([title, metrics]) => ({ title, lines: this.catalogue.lines(metrics, new Map()) }))
      .filter(({ lines }) => lines.length);
    const lines = groups.flatMap((group) => group.lines);
    await loadPoints(this.name, lines, [zeroS + fromS, zeroS + Math.max(toS, fromS + 1)]);
    return { groups, zeroS };
  }

  draw({ groups, zeroS }) {
    for (const { title, lines } of groups) {
      if (!this.charts.has(title))
        this.charts.set(title, new TimeChart(this.node, this.range, { title, size: "short" }));
      const chart = this.charts.get(title);
      const largest = Math.max(0, ...lines.flatMap((line) => line.points.map(({ y }) => y)));
      const scale = scaleFor(lines[0].unit, largest);
      chart.chart.options.scales.y.title.text = scale.name ? `${title} (${axisName(scale)})` : title;
      chart.draw(
        lines.map(({ label, colourName, dash, points }) => ({
          label,
          colourName,
          dash,
          startS: 0,
          t_s: points.map(({ x }) => x - zeroS),
          values: points.map(({ y }) => (y === null ? null : y / scale.divisor)),
        })),
      );
    }
  }
}
