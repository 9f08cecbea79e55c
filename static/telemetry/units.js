// Readings with their units. Sizes go by powers of 1024.
import { number } from "../common/format.js";

const PREFIXES = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const SPANS = [
  [86_400, "days"],
  [3600, "h"],
  [60, "min"],
];
const AXIS_NAMES = { "1/s": "per second", "s/s": "seconds per second", "": "number" };

/** The unit that suits values up to `largest`, and what to divide them by. */
export function scaleFor(unit, largest) {
  if (unit === "GiB") {
    const bytes = scaleFor("bytes", largest * 2 ** 30);
    return { ...bytes, divisor: bytes.divisor / 2 ** 30 };
  }
  if (unit.startsWith("bytes")) {
    const power = Math.min(Math.floor(Math.log2(Math.max(largest, 1)) / 10), PREFIXES.length - 1);
    return { divisor: 1024 ** power, name: PREFIXES[power] + unit.slice("bytes".length) };
  }
  const [divisor, name] = (unit === "s" && SPANS.find(([length]) => largest >= 2 * length)) || [1, unit];
  return { divisor, name };
}

export const axisName = (scale) => AXIS_NAMES[scale.name] ?? scale.name;

export function inUnit(value, unit) {
  if (value == null) return "–";
  const { divisor, name } = scaleFor(unit, Math.abs(value));
  return number(value / divisor) + ({ "%": "%", "1/s": "/s", "": "" }[name] ?? ` ${name}`);
}
