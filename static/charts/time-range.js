import { rememberView, viewValue } from "../common/view-url.js";

const NARROWEST_S = 2;

/** The stretch that some charts show together. `from` and `to` are null for all of it. */
export class Range {
  constructor(resetButton, onChange) {
    this.onChange = onChange;
    this.resetButton = resetButton;
    this.resetButton.addEventListener("click", () => this.set(null, null));
    [this.from, this.to] = [null, null];
    this.endS = Number.POSITIVE_INFINITY;
  }

  set(from, to) {
    [this.from, this.to] = this.clamped(from, to);
    this.resetButton.hidden = this.from === null;
    this.onChange();
  }

  clamped(from, to) {
    const width = Math.max(to - from, NARROWEST_S);
    if (from === null || width >= this.endS) return [null, null];
    const start = Math.max(0, Math.min(from, this.endS - width));
    return [start, start + width].map((time) => Math.round(time * 10) / 10);
  }

  /** Zooms and pans for + - ← → and 0. Returns whether the key was one of them. */
  press(key) {
    const [from, to] = [this.from ?? 0, this.to ?? this.endS];
    const moves = { "+": [1, -1], "=": [1, -1], "-": [-2, 2], ArrowLeft: [-1, -1], ArrowRight: [1, 1] };
    const quarter = (to - from) / 4;
    if (key === "0" || key === "Escape") this.set(null, null);
    else if (key in moves) this.set(from + moves[key][0] * quarter, to + moves[key][1] * quarter);
    else return false;
    return true;
  }
}

/** The page's own range, which its URL holds. */
export class TimeRange extends Range {
  constructor(onChange) {
    super(document.getElementById("reset-zoom"), () => {
      rememberView({ from: this.from, to: this.to });
      onChange();
    });
    const [from, to] = ["from", "to"].map((name) => Number.parseFloat(viewValue(name)));
    if (Number.isFinite(to - from) && from < to) [this.from, this.to] = [from, to];
    this.resetButton.hidden = this.from === null;
  }
}

/** Runs `load`, and hands its result to `draw` unless a later call has overtaken it. */
export function latestOnly(load, draw, fail) {
  let latest = 0;
  return async () => {
    const turn = ++latest;
    try {
      const loaded = await load();
      if (turn === latest) draw(loaded);
    } catch (error) {
      if (turn === latest) fail(error);
    }
  };
}
