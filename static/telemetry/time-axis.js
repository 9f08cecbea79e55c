// Epoch seconds, written in UTC like every other time on these pages.

const DAY_S = 86_400;
const STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];
const STEPS_DAYS = [1, 2, 7, 14, 28, 56, 91, 182, 364];
const TICK_WIDTH = 76;
const day = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

export const isoMoment = (t) => new Date(t * 1000).toISOString().slice(0, 19);
export const moment = (t) => isoMoment(t).replace("T", " ");

/** Ticks at round times, for a linear scale. */
export function roundTicks(scale) {
  const leastS = (scale.max - scale.min) / Math.max(2, scale.chart.width / TICK_WIDTH - 1);
  const steps = [...STEPS_S, ...STEPS_DAYS.map((days) => days * DAY_S)];
  const stepS = steps.find((step) => step >= leastS) ?? Math.ceil(leastS / DAY_S) * DAY_S;
  scale.ticks = [];
  for (let value = Math.ceil(scale.min / stepS) * stepS; value <= scale.max; value += stepS)
    scale.ticks.push({ value, stepS });
}

export function tickLabel(t, at, ticks) {
  if (ticks[at].stepS > 91 * DAY_S) return isoMoment(t).slice(0, 10);
  if (t % DAY_S === 0) return day.format(t * 1000);
  return isoMoment(t).slice(11, ticks[at].stepS < 60 ? 19 : 16);
}
