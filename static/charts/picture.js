// Part of the page as a PNG: its canvases, swatches, tinted cells and text, each where the browser put it.
import { element } from "../common/dom.js";

const SCALE = 2;
const MARGIN = 20;

function* visibleNodes(node) {
  if (
    node instanceof Element &&
    (!node.checkVisibility() || node.matches(".unpictured, .legend [aria-pressed=false]"))
  )
    return;
  yield node;
  for (const child of node.childNodes) yield* visibleNodes(child);
}

function paintText(context, node) {
  const style = getComputedStyle(node.parentElement);
  context.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  context.fillStyle = style.color;
  const range = new Range();
  for (const word of node.data.matchAll(/[^\s-]+-?|-/g)) {
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    const { left, top, width } = range.getBoundingClientRect();
    context.fillText(word[0], left, top + context.measureText(word[0]).fontBoundingBoxAscent, width);
  }
}

function paintElement(context, node) {
  const { left, top, width, height } = node.getBoundingClientRect();
  const style = getComputedStyle(node);
  if (node instanceof HTMLCanvasElement) context.drawImage(node, left, top, width, height);
  else if (node instanceof SVGPathElement) {
    const sample = node.parentElement.getBoundingClientRect();
    context.strokeStyle = style.stroke;
    context.lineWidth = Number.parseFloat(style.strokeWidth);
    context.setLineDash(style.strokeDasharray.match(/[\d.]+/g) ?? []);
    context.stroke(new Path2D(`M${sample.left} ${sample.top + sample.height / 2}h${sample.width}`));
  } else {
    context.fillStyle = style.backgroundColor;
    context.fillRect(left, top, width, height);
  }
}

export async function savePicture(root, name) {
  const charts = [...root.querySelectorAll("canvas")].map((canvas) => Chart.getChart(canvas));
  const sharpen = (ratio) => {
    for (const chart of charts) {
      chart.options.devicePixelRatio = ratio;
      chart.tooltip.setActiveElements([], {});
      chart.resize();
      chart.update();
    }
  };
  sharpen(SCALE);
  const nodes = [...visibleNodes(root)];
  // A wide table scrolls on the page, and is whole here.
  const boxes = nodes
    .filter((node) => node.matches?.("h2, p, canvas, table, .legend > *"))
    .map((node) => node.getBoundingClientRect());
  const [left, top] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])) - MARGIN);
  const [right, bottom] = ["right", "bottom"].map(
    (side) => Math.max(...boxes.map((box) => box[side])) + MARGIN,
  );
  const canvas = element("canvas", {
    width: Math.ceil(SCALE * (right - left)),
    height: Math.ceil(SCALE * (bottom - top)),
  });
  const context = canvas.getContext("2d");
  context.fillStyle = getComputedStyle(document.body).backgroundColor;
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.setTransform(SCALE, 0, 0, SCALE, -SCALE * left, -SCALE * top);
  for (const node of nodes) (node instanceof Element ? paintElement : paintText)(context, node);
  sharpen(undefined);

  const picture = await new Promise((resolve) => canvas.toBlob(resolve));
  if (!picture) throw new Error("This figure is too large for one picture. Filter the runs.");
  const link = element("a", { href: URL.createObjectURL(picture), download: `${name}.png` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
