// The evidence for a reason: one metric of a run of each side, on one time axis.
import { dash, variantColour } from "../charts/style.js";
import { POINTS, TimeChart } from "../charts/time-chart.js";
import { latestOnly, Range } from "../charts/time-range.js";
import { get } from "../common/api.js";
import { element, notice } from "../common/dom.js";
import { openView } from "../common/view-url.js";
import { axisName, scaleFor } from "../telemetry/units.js";

const MAX_LINES_A_SIDE = 4;
const USUAL_METRIC = "cpu.busy_pct";

/** A metric of all disks together may exist only for each disk. */
function namesOf(metric, catalogue) {
  const names = Object.keys(catalogue.metrics);
  return names.includes(metric) ? [metric] : names.filter((name) => name.startsWith(`${metric}:`));
}

async function linesOf(side, metric, range) {
  const shown = { points: POINTS, start_s: range.from, end_s: range.to };
  const replies = await Promise.all(
    namesOf(metric, side.catalogue).map((name) =>
      get(`runs/${side.run}/telemetry/series/`, { ...shown, metric: name }),
    ),
  );
  // vmstat and dstat, for one, give the same metric of the same host.
  const named = replies
    .flatMap((reply) => reply.lines)
    .map((line) => [[line.host, line.instance, line.metric].join(), line]);
  const lines = [...new Map(named).values()].filter((line) => line.values.some((value) => value !== null));
  return lines.slice(0, MAX_LINES_A_SIDE).map((line, at) => {
    const own = ["host", "instance"]
      .filter((key) => lines.some((other) => other[key] !== line[key]))
      .map((key) => line[key]);
    const subject = line.metric === metric ? "" : line.metric.slice(metric.length + 1);
    return {
      ...line,
      label: [side.name, ...own, subject].filter(Boolean).join(", "),
      colourName: side.colourName,
      dash: dash(at),
    };
  });
}

async function startChart(holder) {
  const { runIds, colours, slower, faster } = holder.dataset;
  const [ours, theirs] = colours.split(",").map(Number);
  const sides = await Promise.all(
    runIds.split(",").map(async (run, at) => ({
      run,
      name: [slower, faster][at],
      colourName: variantColour(at ? theirs + Number(ours === theirs) : ours),
      catalogue: await get(`runs/${run}/telemetry/`),
    })),
  );
  const metrics = Object.assign({}, ...sides.map((side) => side.catalogue.metrics));
  const choice = element(
    "select",
    {},
    ...Object.entries(metrics).map(([value, { title }]) => element("option", { value }, title)),
  );
  const reset = element("button", { type: "button", hidden: "" }, "Show the whole run");
  const messages = element("div");
  holder.append(
    element("div", { class: "inline" }, element("label", {}, "Metric ", choice), reset),
    messages,
  );
  const range = new Range(reset, () => refresh());
  const chart = new TimeChart(holder, range, { title: "The metric on both sides" });
  chart.chart.options.scales.y.afterFit = undefined; // it shares its time axis with no other chart
  let metric;

  function draw(lines) {
    messages.replaceChildren();
    if (range.from === null) range.endS = Math.max(1, ...lines.map((line) => line.t_s.at(-1)));
    const largest = Math.max(0, ...lines.map((line) => Math.max(0, ...line.values)));
    const scale = scaleFor(metrics[lines[0]?.metric]?.unit ?? "", largest);
    chart.chart.options.scales.y.title.text = axisName(scale);
    const scaled = (line) => line.values.map((value) => value && value / scale.divisor);
    chart.draw(lines.map((line) => ({ ...line, startS: line.t_s[0], values: scaled(line) })));
  }
  const load = async () => (await Promise.all(sides.map((side) => linesOf(side, metric, range)))).flat();
  const refresh = latestOnly(load, draw, (error) => messages.replaceChildren(notice("bad", error.message)));

  function show(name, title) {
    metric = name;
    if (!(name in metrics)) {
      metrics[name] = {};
      choice.append(element("option", { value: name }, title));
    }
    choice.value = name;
    refresh();
  }
  choice.addEventListener("change", () => show(choice.value));
  const buttons = [...document.querySelectorAll("#why-metrics [data-charted]")];
  for (const button of buttons) {
    button.addEventListener("click", () => {
      show(button.dataset.charted, button.textContent);
      holder.scrollIntoView({ block: "nearest" });
    });
  }
  const first = holder.dataset.charted || (USUAL_METRIC in metrics ? USUAL_METRIC : choice.value);
  show(first, buttons.find((button) => button.dataset.charted === first)?.textContent ?? first);
}

export function startWhy() {
  const form = document.querySelector("#why-evidence form");
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    openView({ why: form.elements.why.value }, "#why-evidence");
  });
  const more = document.getElementById("why-more");
  more?.addEventListener("click", () => {
    document.querySelector("#why-metrics tbody[hidden]").hidden = false;
    more.remove();
  });
  const holder = document.getElementById("why-chart");
  if (holder) startChart(holder).catch((error) => holder.append(notice("bad", error.message)));
}
