// One run's throughput, latency and errors, stacked on one time axis.
import { axis, dash, variantColour } from "../charts/style.js";
import { POINTS, TimeChart } from "../charts/time-chart.js";
import { latestOnly, TimeRange } from "../charts/time-range.js";
import { get } from "../common/api.js";
import { element, notice } from "../common/dom.js";
import { compact } from "../common/format.js";

const DRAWN_CLIENTS = 16;
const KIND_NAMES = { warmup: "warm-up", stall: "stall", dip: "dip", shift: "shift", shutdown: "shutdown" };
const TROUBLE = {
  errors_per_s: "errors a second",
  reconnects_per_s: "reconnects a second",
  failed: "failed",
  skipped: "skipped",
  retried: "retried",
  queue_length: "queue length",
};

function latencyColumns(series) {
  const names = Object.keys(series).filter(
    (name) => /^(latency_.+|lag)_ms$/.test(name) && !name.includes("stddev"),
  );
  return names.map((name) => [
    name,
    name === "lag_ms" ? "schedule lag" : `${name.slice("latency_".length, -"_ms".length)} latency`,
  ]);
}

/** iiBench's second x axis: the rows inserted by each moment. */
function addRowsAxis({ chart }, range, { t_s, rows }) {
  const rowsAt = (time) => {
    const after = t_s.findIndex((end) => end >= time);
    if (after < 1) return t_s[after] === time ? compact(rows[after]) : "";
    const share = (time - t_s[after - 1]) / (t_s[after] - t_s[after - 1]);
    return compact(rows[after - 1] + share * (rows[after] - rows[after - 1]));
  };
  const bounds = { min: range.from ?? 0, max: range.to ?? range.endS };
  const ticks = { callback: rowsAt, includeBounds: false };
  chart.options.scales.rows = axis("rows inserted", {
    type: "linear",
    axis: "x",
    position: "top",
    ...bounds,
    ticks,
    grid: { display: false },
  });
}

export function startRunCharts(run) {
  const holder = document.getElementById("time-charts");
  const messages = holder.appendChild(element("div"));
  const spans = run.findings
    .filter((finding) => !finding.dismissed)
    .map((finding) => ({ ...finding, colourName: finding.kind }));
  const key = [...new Set(spans.map((span) => span.kind))].map((kind) =>
    element("span", {}, element("i", { class: `mark ${kind}` }), KIND_NAMES[kind]),
  );
  const colourName = variantColour(run.colour);
  const charts = new Map();

  function chartOf(title, options) {
    if (!charts.has(title)) charts.set(title, new TimeChart(holder, range, { title, ...options }));
    return charts.get(title);
  }

  function draw([series, ...clients]) {
    messages.replaceChildren();
    const line = (label, columns, name, style) => ({
      label,
      colourName,
      startS: run.series_start_s,
      t_s: columns.t_s,
      values: columns[name],
      ...style,
    });
    const throughput = chartOf(run.throughput_unit ? `throughput (${run.throughput_unit})` : "throughput");
    if (series.rows) addRowsAxis(throughput, range, series);
    const clientLines = clients.map((columns, at) =>
      line(run.clients[at], columns, "throughput", { colourName: "soft", faint: true, dash: dash(at) }),
    );
    throughput.draw([line("throughput", series, "throughput"), ...clientLines], { spans, key });

    const further = { "latency (ms)": latencyColumns(series), "errors and backlog": Object.entries(TROUBLE) };
    for (const [title, columns] of Object.entries(further)) {
      const drawn = columns.filter(([name]) => series[name]?.some(Boolean));
      const lines = drawn.map(([name, label], at) =>
        line(label, series, name, at ? { colourName: variantColour(run.colour + at) } : {}),
      );
      if (lines.length || charts.has(title)) chartOf(title, { size: "short" }).draw(lines, { spans });
    }
  }

  function load() {
    const query = { points: POINTS, start_s: range.from, end_s: range.to };
    const clients = run.clients.slice(0, DRAWN_CLIENTS).map((_, client) => client);
    return Promise.all(
      [null, ...clients].map((client) => get(`runs/${run.id}/series/`, { ...query, client })),
    );
  }

  const refresh = latestOnly(load, draw, (error) => messages.replaceChildren(notice("bad", error.message)));
  const range = new TimeRange(refresh);
  range.endS = run.series_end_s;
  refresh();
  return range;
}
