// The chosen runs on one time axis: a chart for each unit, and a colour for each variant.
import { dash, variantColour } from "../charts/style.js";
import { POINTS, TimeChart } from "../charts/time-chart.js";
import { latestOnly, TimeRange } from "../charts/time-range.js";
import { get } from "../common/api.js";
import { element, notice } from "../common/dom.js";
import { rememberView, viewValue } from "../common/view-url.js";

function linesOf(runs) {
  const used = new Map();
  return runs.map((run) => {
    const colourName = variantColour(run.colour);
    used.set(colourName, (used.get(colourName) ?? -1) + 1);
    return {
      label: run.title,
      colourName,
      dash: dash(used.get(colourName)),
      startS: run.series_start_s,
      t_s: run.series.t_s,
      values: run.series.throughput,
      spans: run.stalls.map((stall) => ({ ...stall, kind: "stall", colourName })),
    };
  });
}

export function startOverlay({ default: defaults, known }) {
  const holder = document.getElementById("time-charts");
  const messages = holder.appendChild(element("div"));
  const boxes = [...document.querySelectorAll("input[name=run]")];
  const presets = [...document.querySelectorAll("[data-runs]")];
  const charts = new Map();
  const parse = (text) =>
    text
      .split(",")
      .map(Number)
      .filter((id) => known.includes(id));
  let chosen = viewValue("runs") === null ? defaults : parse(viewValue("runs"));

  function draw({ runs }) {
    const timed = runs.filter((run) => run.series_end_s !== null);
    const units = new Set(timed.map((run) => run.unit));
    range.endS = Math.max(...timed.map((run) => run.series_end_s), 1);
    for (const [unit, chart] of charts) if (!units.has(unit) && charts.delete(unit)) chart.destroy();
    for (const unit of units) {
      if (!charts.has(unit))
        charts.set(
          unit,
          new TimeChart(holder, range, { title: unit ? `throughput (${unit})` : "throughput" }),
        );
      const lines = linesOf(timed.filter((run) => run.unit === unit));
      const key = lines.some((line) => line.spans.length)
        ? [element("span", {}, "Stalls are shaded in their variant's colour.")]
        : [];
      charts.get(unit).draw(lines, { key });
    }
    const untimed = runs.filter((run) => run.series_end_s === null).map((run) => run.title);
    messages.replaceChildren();
    if (!runs.length)
      messages.append(element("p", { class: "empty" }, "Choose a concurrency, or tick runs in the table."));
    if (untimed.length) messages.append(notice("", `No intervals to draw for ${untimed.join("; ")}.`));
  }

  const load = () =>
    chosen.length
      ? get("overlay/", { runs: chosen, points: POINTS, start_s: range.from, end_s: range.to })
      : { runs: [] };
  const refresh = latestOnly(load, draw, (error) => messages.replaceChildren(notice("bad", error.message)));
  const range = new TimeRange(refresh);

  function show() {
    for (const box of boxes) box.checked = chosen.includes(Number(box.value));
    for (const preset of presets) preset.setAttribute("aria-pressed", preset.dataset.runs === chosen.join());
    refresh();
  }

  function choose(ids) {
    chosen = ids.toSorted((a, b) => a - b);
    rememberView({ runs: chosen.join() });
    show();
  }

  for (const preset of presets) preset.addEventListener("click", () => choose(parse(preset.dataset.runs)));
  for (const box of boxes) {
    const id = Number(box.value);
    box.addEventListener("change", () =>
      choose(box.checked ? [...chosen, id] : chosen.filter((other) => other !== id)),
    );
  }
  show();
}
