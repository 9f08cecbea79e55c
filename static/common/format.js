const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const precise = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const twoPlaces = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** As the server writes numbers: whole from 100 up, otherwise three digits. */
export const number = (value) => (Math.abs(value) >= 100 ? whole : significant).format(value);
export const exact = (value) => (value == null ? "–" : precise.format(value));
export const compact = (value) => brief.format(value);
export const ratio = (value) => `${twoPlaces.format(value)}×`;
export function percent(share) {
  if (share > 0 && share < 0.001) return "under 0.1%";
  return `${(100 * share).toFixed(share && (share < 0.0995 || (share > 0.99 && share < 1)) ? 1 : 0)}%`;
}
export const counted = (count, noun) => `${whole.format(count)} ${noun}${count === 1 ? "" : "s"}`;
export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
