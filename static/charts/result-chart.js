// One panel of a figure of whole runs. The numbers are the server's; nothing is computed here.
import { counted, number } from "../common/format.js";
import {
  categoryAxis,
  colourOf,
  guideLines,
  hasManyNames,
  sweepAxis,
  valueAxis,
  WRITERS,
} from "./figure-axes.js";
import { bands, barDetails, pointLabels } from "./figure-plugins.js";
import { dash, plot, themed } from "./style.js";

// Names longer than this read better beside horizontal bars.
const LONG_LABEL = 20;
const MAX_DOTS = 40;

function lineDataset({ points }, key, panel, kind) {
  const colourName = colourOf(key);
  const isMean = key.colour === null && !key.dash;
  const isGuide = key.colour === null && !isMean;
  // Many names in a row are no sequence, and a line through them would only tangle.
  const isScatter =
    kind === "tradeoff"
      ? points.some(({ label }) => Number.isNaN(Number.parseFloat(label)))
      : kind === "lines" && hasManyNames(panel.x);
  const dotted =
    isScatter ||
    ((kind !== "distribution" || panel.x.scale === "category") &&
      !isGuide &&
      points.length <= MAX_DOTS &&
      !(panel.traces.length > 12 && key.colour !== null));
  const besideMean = panel.traces.length > 8 && key.colour !== null;
  const data = points.map((point) => ({ ...point, x: panel.x.scale === "category" ? point.label : point.x }));
  return {
    data,
    showLine: !isScatter,
    banded: !isScatter && points.some((point) => point.low !== null),
    borderColor: themed(isGuide ? "edge" : colourName, besideMean ? 0.7 : 1),
    borderWidth: isMean ? 3.5 : isGuide || besideMean ? 1.25 : 2,
    borderDash: dash(key.dash),
    order: isMean ? -1 : 0,
    fill: kind === "distribution" && "origin",
    backgroundColor: themed(colourName, kind === "distribution" ? 0.12 : 1),
    pointRadius: points.map((point) =>
      point.marked ? 7 : dotted ? (isScatter ? 4 : besideMean ? 2 : 3) : 0,
    ),
    pointHoverRadius: points.map((point) => (point.marked ? 8 : 4)),
    pointBorderWidth: points.map((point) => (point.marked ? 2.5 : 0)),
    pointBackgroundColor: ({ raw }) => themed(raw?.marked ? "page" : colourName)(),
    clip: 10,
  };
}

function byCategory({ points }, key, panel) {
  const byLabel = new Map(points.map((point) => [point.label, point]));
  const aligned = panel.x.labels.map((label) => byLabel.get(label) ?? null);
  // A variant along x has its own colour.
  const tint = (alpha) => (context) => {
    const point = aligned[context?.dataIndex];
    return themed(colourOf(point?.colour == null ? key : point), alpha)();
  };
  return { aligned, tint };
}

function barDataset(trace, key, panel) {
  const { aligned, tint } = byCategory(trace, key, panel);
  const data = aligned.map((point) => point?.y ?? null);
  const shape = { borderRadius: 2, maxBarThickness: 72, barPercentage: 0.92, categoryPercentage: 0.78 };
  return {
    data,
    points: aligned,
    backgroundColor: tint(0.9 / (1 + key.dash)),
    borderColor: tint(1),
    ...shape,
  };
}

function boxDataset(trace, key, panel) {
  const { aligned, tint } = byCategory(trace, key, panel);
  const boxOf = ({ box, values, y }) => ({
    ...box,
    mean: y,
    whiskerMin: box.whisker_low,
    whiskerMax: box.whisker_high,
    items: values,
    outliers: values.length ? [] : box.outliers, // as points, the runs include them
  });
  return {
    data: aligned.map((point) => point && boxOf(point)),
    points: aligned,
    borderColor: tint(1),
    backgroundColor: tint(0.2),
    borderWidth: 1.5,
    medianColor: tint(1),
    // The value that verdicts and ratios use. Over intervals it belongs to the runs, not to the box.
    meanRadius: trace.points.some((point) => point.values.length > 1) ? 4 : 0,
    meanStyle: "rectRot",
    meanBackgroundColor: themed("page"),
    meanBorderColor: tint(1),
    meanBorderWidth: 1.5,
    itemRadius: 2.5,
    itemBackgroundColor: tint(0.75),
    itemBorderWidth: 0,
    outlierRadius: 2,
    outlierBackgroundColor: tint(0.5),
    outlierBorderWidth: 0,
    clip: 4, // a stall's point lies on the axis
    maxBarThickness: panel.traces.length > 1 ? 64 : 120,
  };
}

function describe({ dataset, raw, dataIndex }, panel, kind) {
  const point = dataset.points ? dataset.points[dataIndex] : raw;
  const write = WRITERS[panel.y.style];
  if (!point) return [];
  if (kind === "tradeoff")
    return ` ${dataset.label}: ${panel.x.title} ${number(point.x)}, ${panel.y.title} ${write(point.y)}`;
  if (point.box) {
    const { n, min, q1, median, q3, max } = point.box;
    return [
      ` ${dataset.label}: ${write(point.y)} (n = ${number(n)})`,
      ` median ${write(median)}; quartiles ${write(q1)} and ${write(q3)}; range ${write(min)} to ${write(max)}`,
    ];
  }
  const spread =
    point.low === null
      ? ""
      : ` (${write(point.low)} to ${write(point.high)} in ${counted(point.run_ids.length, "run")})`;
  return ` ${dataset.label}: ${write(point.y)}${spread}${point.absolute === null ? "" : `, from ${number(point.absolute)}`}`;
}

function cliffs(traces, keys) {
  const every = traces.flatMap(({ series, spans }) =>
    spans.map((span) => ({ ...span, key: keys.get(series) })),
  );
  // Once for each step, or their shades would add up.
  const spans = [...new Map(every.map((span) => [span.start, span])).values()];
  return spans.map(({ kind, start, end, key }, at) => ({
    id: `${kind}-${at}`,
    type: "box",
    xMin: start,
    xMax: end,
    drawTime: "beforeDatasetsDraw",
    backgroundColor: themed(every.length > 1 ? "soft" : colourOf(key), 0.08),
    borderWidth: 0,
    label: {
      display: at === 0, // one word says it, and more would overprint
      content: kind,
      position: { x: "center", y: "start" },
      color: themed("soft"),
      font: { size: 11, weight: "normal" },
    },
  }));
}

export class ResultChart {
  constructor(parent, kind, description) {
    this.kind = kind;
    Object.assign(this, plot(description));
    parent.append(this.frame);
  }

  /** `panel` holds only the traces to show; `extent` gives the range of an axis that others share. */
  draw(panel, keys, extent) {
    const { kind } = this;
    const horizontal = kind === "bars" && panel.x.labels.some((label) => label.length > LONG_LABEL);
    const build = { bars: barDataset, boxes: boxDataset }[kind] ?? lineDataset;
    const datasets = panel.traces.map((trace) => {
      const key = keys.get(trace.series);
      return { label: trace.series, colourName: colourOf(key), ...build(trace, key, panel, kind) };
    });
    const along =
      panel.x.scale === "category"
        ? categoryAxis(panel.x, horizontal)
        : panel.x.shared
          ? valueAxis(panel.x, extent(panel.x))
          : sweepAxis(panel.x);
    // A ratio's line is read against 1, not against 0.
    const [low, high] = extent(panel.y);
    const aroundOne =
      kind !== "bars" && panel.y.style === "ratio" && panel.y.scale !== "log" && low > 0.5 && high < 2;
    const value = valueAxis(
      panel.y,
      [low, high],
      aroundOne ? { beginAtZero: false, suggestedMin: low * 0.94 } : {},
    );
    if (horizontal) this.frame.style.height = `${70 + panel.x.labels.length * (12 + 15 * datasets.length)}px`;
    else if (hasManyNames(panel.x)) this.frame.style.height = "380px";
    const title = ([{ raw, label }]) =>
      kind === "distribution"
        ? `${raw.label || number(raw.x)} ms`
        : `${kind === "tradeoff" ? "" : panel.x.title} ${raw?.label ?? label}`.trim();
    const byIndex = kind === "bars" || kind === "boxes";
    this.destroy();
    this.chart = new Chart(this.canvas, {
      type: { bars: "bar", boxes: "boxplot" }[kind] ?? "line",
      data: { labels: panel.x.scale === "category" ? panel.x.labels : [], datasets },
      plugins: {
        bars: [barDetails(WRITERS[panel.y.style], horizontal)],
        lines: [bands],
        tradeoff: [pointLabels],
      }[kind],
      options: {
        indexAxis: horizontal ? "y" : "x",
        skipNull: true,
        layout: { padding: { top: 6, right: horizontal ? 36 : 8 } },
        interaction: {
          mode: byIndex ? "index" : "nearest",
          axis: horizontal ? "y" : kind === "tradeoff" ? "xy" : "x",
          intersect: false,
        },
        scales: horizontal ? { y: along, x: value } : { x: along, y: value },
        plugins: {
          annotation: {
            annotations: [
              ...guideLines(panel.guides, horizontal ? "x" : "y", kind === "tradeoff" ? "end" : "start"),
              ...cliffs(panel.traces, keys),
            ],
          },
          tooltip: { callbacks: { title, label: (item) => describe(item, panel, kind) } },
        },
      },
    });
  }

  destroy() {
    this.chart?.destroy();
  }
}
