// What the host page asks of the API.
import { downtimeSpans } from "../charts/downtime-spans.js";
import { call, get } from "../common/api.js";

// A lowest and a highest for about every other pixel of a chart.
const POINTS = 600;
// Well under the 4,094 characters that the web server takes in a request line.
const MAX_QUERY_CHARS = 3000;

const hostPath = (host) => `hosts/${encodeURIComponent(host)}`;

export const loadMetrics = (host) => get(`${hostPath(host)}/metrics/`);

function queries(lines, [start, end]) {
  const all = [];
  for (const [instance, group] of Map.groupBy(lines, (line) => line.instance)) {
    const common = {
      start: start.toFixed(3),
      end: end.toFixed(3),
      points: POINTS,
      ...(instance && { instance }),
    };
    let query;
    for (const name of new Set(group.map((line) => line.name))) {
      if (!query || query.toString().length > MAX_QUERY_CHARS) {
        query = new URLSearchParams(common);
        all.push(query);
      }
      query.append("metric", name);
    }
  }
  return all;
}

/** Gives each line its points, in which null is a gap. Returns the widest bucket, or 0 if there is none. */
export async function loadPoints(host, lines, bounds) {
  const load = async (query) => {
    const reply = await call("GET", `/api/v1/${hostPath(host)}/series/?${query}`);
    for (const line of lines) {
      if (line.instance !== query.get("instance") || !Object.hasOwn(reply.series, line.name)) continue;
      const gaps = new Set(reply.gaps[line.name]);
      const rows = reply.series[line.name].map((y, at) => ({ x: reply.t[at], y }));
      line.points = rows.filter(({ x, y }) => y !== null || gaps.has(x));
    }
    return reply.bucket_s ?? 0;
  };
  return Math.max(0, ...(await Promise.all(queries(lines, bounds).map(load))));
}

/** The stretches of time that every chart shades: start_s, end_s, colourName and perhaps a label. */
export async function loadSpans(host, [start_s, end_s]) {
  return (await Promise.all([downtimeSpans([host], start_s, end_s), outageSpans(host, end_s)])).flat();
}

async function outageSpans(host, end_s) {
  const { results } = await get("sources/", { host, page_size: 1000 });
  const outages = results.filter(({ health }) => health.failing_since && health.last_sample_at);
  if (!outages.length || outages.length < results.length) return [];
  const start_s = Math.max(...outages.map(({ health }) => Date.parse(health.failing_since) / 1000));
  return start_s < end_s ? [{ start_s, end_s, colourName: "stall", label: "no answer" }] : [];
}
