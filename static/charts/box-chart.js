// A box for each variant at each concurrency. The figures are the server's; nothing is computed here.
import { element } from "../common/dom.js";
import { number } from "../common/format.js";
import { axis, legendButtons, plot, themed, variantColour } from "./style.js";

const seriesName = (box) => (box.setup ? `${box.variant} (${box.setup})` : box.variant);

function figures(box, withPoints) {
  const { min, q1, median, q3, max, n } = box;
  // As points, the runs include the outliers.
  const [items, outliers] = withPoints ? [box.run_values, []] : [[], box.outliers];
  return {
    min,
    q1,
    median,
    q3,
    max,
    n,
    whiskerMin: box.whisker_low,
    whiskerMax: box.whisker_high,
    items,
    outliers,
  };
}

function dataset(label, boxes, concurrencies, withPoints) {
  const colourName = variantColour(boxes[0].colour);
  const byConcurrency = new Map(boxes.map((box) => [box.concurrency, figures(box, withPoints)]));
  return {
    label,
    colourName,
    data: concurrencies.map((concurrency) => byConcurrency.get(concurrency) ?? null),
    borderColor: themed(colourName),
    backgroundColor: themed(colourName, 0.25),
    borderWidth: 1.5,
    medianColor: themed(colourName),
    meanRadius: 0,
    itemRadius: withPoints ? 2.5 : 0,
    itemBackgroundColor: themed(colourName, 0.85),
    itemBorderWidth: 0,
    outlierRadius: 2,
    outlierBackgroundColor: themed(colourName, 0.5),
    outlierBorderWidth: 0,
    maxBarThickness: 64,
  };
}

function describe({ dataset, raw }) {
  if (!raw) return [];
  return [
    ` ${dataset.label}: median ${number(raw.median)} (n = ${number(raw.n)})`,
    ` quartiles ${number(raw.q1)} and ${number(raw.q3)}; range ${number(raw.min)} to ${number(raw.max)}`,
  ];
}

export function drawBoxes(parent, { axis: title, boxes, over }) {
  const concurrencies = [...new Set(boxes.map((box) => box.concurrency))];
  const names = [...new Set(boxes.map(seriesName))].sort(new Intl.Collator("en", { numeric: true }).compare);
  const datasets = names.map((name) =>
    dataset(
      name,
      boxes.filter((box) => seriesName(box) === name),
      concurrencies,
      over === "runs",
    ),
  );
  const legend = element("div", { class: "legend" });
  const { canvas, frame } = plot(`Box plots of ${title} by concurrency. The numbers follow as a table.`);
  parent.append(legend, frame);
  const chart = new Chart(canvas, {
    type: "boxplot",
    data: { labels: concurrencies.map((concurrency) => String(concurrency ?? "not stated")), datasets },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: {
        x: axis("concurrency", { display: concurrencies.some(Boolean), grid: { display: false } }),
        y: axis(title, { beginAtZero: true, grace: "5%" }),
      },
      plugins: {
        tooltip: { callbacks: { title: ([item]) => `Concurrency ${item.label}`, label: describe } },
      },
    },
  });
  legend.append(...legendButtons(chart));
}
