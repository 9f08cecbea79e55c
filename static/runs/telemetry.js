// A run's telemetry: its events, the charts of each cause, and those that the user picks.
import { get } from "../common/api.js";
import { element, notice } from "../common/dom.js";
import { rememberView, viewValue } from "../common/view-url.js";
import { SECTIONS } from "../telemetry/panels.js";
import { EventLane, eventsOf } from "./event-lane.js";
import { MetricPanel, ThroughputPanel } from "./metric-panel.js";

const AT_FIRST = [
  "CPU time",
  "Dirty pages and the kernel's thresholds",
  "Disk traffic",
  "Sessions",
  "Sessions and waits",
];
const CHARTS_OF_A_CAUSE = 3;
const MIN_AT_FIRST = 3;

/** The host page's charts that this run has data for, and one for every single metric. */
function choices({ metrics }) {
  const names = Object.keys(metrics);
  const usual = Object.values(SECTIONS)
    .flatMap(Object.entries)
    .map(([title, labels]) => [
      title,
      Object.entries(labels).flatMap(([key, label]) =>
        names
          .filter((name) => (key.endsWith(":") ? name.startsWith(key) : name === key))
          .map((metric) => ({ metric, label: `${label} ${metric.slice(key.length)}`.trim() })),
      ),
    ])
    .filter(([, wanted]) => wanted.length);
  const single = names.map((metric) => [metric, [{ metric, label: metrics[metric].title }]]);
  return { usual: new Map(usual), all: new Map([...single, ...usual]) };
}

function drawEvents(holder, view) {
  const events = eventsOf(view);
  if (events.length) new EventLane(holder, view, events);
}

function startPicking(view) {
  const { usual, all } = choices(view.catalogue);
  const holder = document.getElementById("telemetry-charts");
  const chips = element("div", { class: "chips", role: "group", "aria-label": "Charts" });
  const options = Object.entries(view.catalogue.metrics).map(([name, { title }]) =>
    element("option", { value: name }, title === name ? name : `${name} · ${title}`),
  );
  const prompt = element("option", { value: "" }, "Any other metric…");
  const others = element("select", { "aria-label": "Chart another metric" }, prompt, ...options);
  if (all.size) document.getElementById("telemetry-choice").append(chips);
  chips.append(others);
  const [shown, buttons] = [new Map(), new Map()];
  const titleOf = (key) => (usual.has(key) ? key : view.catalogue.metrics[key].title);

  function chipOf(key) {
    if (!buttons.has(key)) {
      const button = element("button", { type: "button", "aria-pressed": false }, titleOf(key));
      button.addEventListener("click", () => pick(key, !shown.has(key)));
      others.before(button);
      buttons.set(key, button);
    }
    return buttons.get(key);
  }

  function show(key, isShown) {
    chipOf(key).setAttribute("aria-pressed", isShown);
    if (isShown && !shown.has(key)) shown.set(key, new MetricPanel(holder, view, titleOf(key), all.get(key)));
    if (!isShown) shown.get(key).remove();
    if (!isShown) shown.delete(key);
  }

  function pick(key, isShown) {
    show(key, isShown);
    rememberView({ charts: [...shown.keys()].map(encodeURIComponent).join(",") });
    return shown.get(key);
  }

  if (view.run.intervals) new ThroughputPanel(holder, view, "Throughput");
  drawEvents(holder, view);
  for (const key of usual.keys()) chipOf(key);
  const remembered = viewValue("charts")?.split(",");
  const wanted = remembered
    ? [...all.keys()].filter((key) => remembered.includes(encodeURIComponent(key)))
    : atFirst(usual, all);
  for (const key of wanted) show(key, true);

  function reveal(key) {
    holder.closest("details").open = true;
    if (all.has(key)) pick(key, true).node.scrollIntoView({ block: "center" });
  }
  others.addEventListener("change", () => {
    reveal(others.value);
    others.value = "";
  });
  for (const button of document.querySelectorAll("[data-metric]"))
    button.addEventListener("click", () => reveal(button.dataset.metric));
}

function atFirst(usual, all) {
  const preferred = AT_FIRST.filter((title) => usual.has(title));
  const rest = [...(usual.size ? usual : all).keys()].filter((key) => !preferred.includes(key));
  return [...preferred, ...rest].slice(0, Math.max(preferred.length, MIN_AT_FIRST));
}

function drawCause(holder, view, cause) {
  const { metrics } = view.catalogue;
  const byUnit = new Map();
  for (const chart of cause.charts.filter(({ metric }) => Object.hasOwn(metrics, metric))) {
    const { title, unit } = metrics[chart.metric];
    const key = `${unit} ${chart.metric.split(".")[0]}`;
    byUnit.set(key, [...(byUnit.get(key) ?? []), { ...chart, label: title }]);
  }
  // The throughput is just above, on the same time axis.
  drawEvents(holder, view);
  for (const wanted of [...byUnit.values()].slice(0, CHARTS_OF_A_CAUSE))
    new MetricPanel(holder, view, [...new Set(wanted.map(({ label }) => label))].join(" · "), wanted);
}

/** Each is drawn when it is first opened. */
function startCauseCharts(view) {
  for (const holder of document.querySelectorAll("[data-cause]")) {
    const fold = holder.closest("[data-finding]");
    const causes = view.run.causes[fold.dataset.finding];
    const drawIfOpen = () => {
      if (fold.open && holder.open && holder.children.length === 1)
        drawCause(holder, view, causes[holder.dataset.cause]);
    };
    for (const details of [fold, holder]) details.addEventListener("toggle", drawIfOpen);
    drawIfOpen();
  }
}

export async function startTelemetry(run, range) {
  const holder = document.getElementById("telemetry-charts");
  const spans = [...run.findings];
  if (run.asked)
    spans.push({ kind: "asked", start_s: run.asked[0], end_s: run.asked[1], colourName: "soft" });
  try {
    const view = { run, range, spans, catalogue: await get(`runs/${run.id}/telemetry/`), panels: new Set() };
    const { onChange } = range;
    range.onChange = () => {
      onChange();
      for (const panel of view.panels) panel.refresh();
    };
    startCauseCharts(view);
    startPicking(view);
  } catch (error) {
    holder.append(notice("bad", error.message));
  }
}
