import { themed } from "../charts/style.js";

/** The moment under the pointer, which every chart marks and reads its values at. */
export class Cursor extends EventTarget {
  t = null;

  moveTo(t) {
    if (t === this.t) return;
    this.t = t;
    this.dispatchEvent(new Event("move"));
  }

  /** For Chart.js. */
  get plugin() {
    return {
      id: "cursor",
      afterEvent: (chart, { event, inChartArea, replay }) => {
        const isOver = inChartArea && event.type !== "mouseout";
        if (isOver || !replay) this.moveTo(isOver ? chart.scales.x.getValueForPixel(event.x) : null);
      },
      afterDraw: ({ ctx, scales, chartArea }) => {
        if (this.t === null || this.t < scales.x.min || this.t > scales.x.max) return;
        ctx.save();
        ctx.fillStyle = themed("edge")();
        ctx.fillRect(Math.round(scales.x.getPixelForValue(this.t)), chartArea.top, 1, chartArea.height);
        ctx.restore();
      },
    };
  }
}

/** The nearest point's value, or null where `t` is in a gap or beyond the line's ends. */
export function valueAt(points, t, slackS) {
  const next = points.findIndex((point) => point.x >= t);
  const around = next < 0 ? [points.at(-1), undefined] : [points[next - 1], points[next]];
  const known = around.filter((point) => point?.y != null);
  const [nearest] = known.sort((a, b) => Math.abs(a.x - t) - Math.abs(b.x - t));
  return known.length === 2 || (nearest && Math.abs(nearest.x - t) <= slackS) ? nearest.y : null;
}
