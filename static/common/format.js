const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const precise = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** As the server writes figures: whole from 100 up, otherwise three digits. */
export const number = (value) => (Math.abs(value) >= 100 ? whole : significant).format(value);
export const exact = (value) => (value == null ? "–" : precise.format(value));
export const compact = (value) => brief.format(value);
export const counted = (count, noun) => `${whole.format(count)} ${noun}${count === 1 ? "" : "s"}`;
export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
