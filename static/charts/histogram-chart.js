import { exact, number } from "../common/format.js";
import { numbersTable } from "./numbers.js";
import { axis, plot, themed } from "./style.js";

/** `buckets` are pairs of a latency in ms and its count. The tools' buckets grow by a factor, so the axis does. */
export function drawHistogram(parent, buckets, colourName) {
  const { canvas, frame } = plot("Events by latency. The numbers follow as a table.", "short");
  const numbers = numbersTable(() => [
    ["Latency (ms)", "Events"],
    buckets.map((bucket) => bucket.map(exact)),
  ]);
  parent.append(frame, numbers.node);
  const data = buckets.map(([x, y]) => ({ x, y }));
  const roundOnly = (value) => (/^[125]e/.test(value.toExponential()) ? number(value) : null);
  new Chart(canvas, {
    type: "bar",
    data: { datasets: [{ label: "Events", data, backgroundColor: themed(colourName), barThickness: 3 }] },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: axis("latency (ms, logarithmic)", {
          type: "logarithmic",
          offset: false,
          grid: { offset: false },
          ticks: { callback: roundOnly },
        }),
        y: axis("events", { beginAtZero: true }),
      },
      plugins: { tooltip: { callbacks: { title: ([item]) => `${exact(item.raw.x)} ms` } } },
    },
  });
}
