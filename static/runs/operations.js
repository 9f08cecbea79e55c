// The rate, latency and errors of each operation in a run's mix, side by side and on the run's time axis.
import { variantColour } from "../charts/style.js";
import { POINTS, TimeChart } from "../charts/time-chart.js";
import { latestOnly } from "../charts/time-range.js";
import { get } from "../common/api.js";
import { element, notice } from "../common/dom.js";
import { rememberView, viewValue } from "../common/view-url.js";

const PREFERRED_RANKS = ["p95", "p99", "p90", "avg", "max"];

/** Series columns such as `READ:latency_p99_ms`, taken apart. */
function columnsOf(series) {
  return Object.keys(series).flatMap((name) => {
    const found = name.match(/^(.+):(throughput|errors_per_s|latency_(.+)_ms)$/);
    return found ? { name, operation: found[1], measure: found[2], rank: found[3] } : [];
  });
}

export function startOperations(run, range) {
  const holder = document.getElementById("operation-charts");
  if (!holder) return;
  const listed = [...document.querySelectorAll("#operations tbody th")].map((cell) => cell.textContent);
  const spans = run.findings
    .filter((finding) => !finding.dismissed)
    .map((finding) => ({ ...finding, colourName: finding.kind }));
  const messages = holder.appendChild(element("div"));
  const choice = element("select");
  const control = element("div", { class: "inline" }, element("label", {}, "Latency ", choice));
  const charts = new Map();

  function drawChart(kind, title, columns) {
    if (!columns.length && !charts.has(kind)) return;
    if (!charts.has(kind)) {
      if (kind === "latency" && choice.length > 1) holder.append(control);
      charts.set(kind, new TimeChart(holder, range, { title, size: "short" }));
    }
    const { scales } = charts.get(kind).chart.options;
    scales.y.title.text = title;
    scales.x.title.display = charts.keys().next().value === kind; // once is enough
    const lines = columns.map(({ name, operation, series }) => ({
      label: operation,
      colourName: variantColour(Math.max(listed.indexOf(operation), 0)),
      startS: run.series_start_s,
      t_s: series.t_s,
      values: series[name],
    }));
    charts.get(kind).draw(lines, { spans });
  }

  function draw({ columns, ranks, rank }) {
    messages.replaceChildren();
    choice.replaceChildren(...ranks.map((value) => element("option", { value }, value)));
    choice.value = rank;
    const of = (measure) => columns.filter((column) => column.measure === measure);
    const failing = of("errors_per_s").filter(({ name, series }) => series[name].some(Boolean));
    drawChart("rate", holder.dataset.unit ? `rate (${holder.dataset.unit})` : "rate", of("throughput"));
    drawChart("latency", `${rank} latency (ms)`, of(`latency_${rank}_ms`));
    drawChart("errors", "errors a second", failing);
  }

  async function load() {
    const view = { points: POINTS, start_s: range.from, end_s: range.to };
    const fetchSeries = (query) => get(`runs/${run.id}/series/`, { ...view, ...query });
    const series = await fetchSeries();
    const all = columnsOf(series);
    const ranks = [...new Set(all.flatMap((column) => column.rank ?? []))];
    const rank = [viewValue("rank"), ...PREFERRED_RANKS, ranks[0]].find((one) => ranks.includes(one));
    // A thinned series holds throughput's extremes, which need not be those of the other columns.
    const columns = all
      .filter((column) => !column.rank || column.rank === rank)
      .map(async (column) => ({
        ...column,
        series: run.intervals > POINTS ? await fetchSeries({ extremes_of: column.name }) : series,
      }));
    return { columns: await Promise.all(columns), ranks, rank };
  }

  const refresh = latestOnly(load, draw, (error) => messages.replaceChildren(notice("bad", error.message)));
  choice.addEventListener("change", () => {
    rememberView({ rank: choice.value });
    refresh();
  });
  const { onChange } = range;
  range.onChange = () => {
    onChange();
    refresh();
  };
  refresh();
}
