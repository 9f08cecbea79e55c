import { latestOnly } from "../charts/time-range.js";
import { moment, ZONE } from "../common/clock.js";
import { element, pageData } from "../common/dom.js";
import { markFresh, markStale, patiently } from "../common/stale.js";
import { rememberView, viewValue } from "../common/view-url.js";
import { Board, sectionWithBoard } from "./board.js";
import { Cursor } from "./cursor.js";
import { Catalogue } from "./lines.js";
import { loadMetrics, loadPoints, loadSpans } from "./loading.js";
import { MetricBrowser } from "./metric-browser.js";
import { PRESENT, SECTIONS } from "./panels.js";
import { Range } from "./range.js";
import { showSizes } from "./sizes.js";
import { inUnit } from "./units.js";

const byId = (id) => document.getElementById(id);
const host = pageData("host");
const refresh = latestOnly(() => patiently("charts", load()), draw, fail);
const range = new Range(refresh);
const cursor = new Cursor();
const browser = new MetricBrowser(refresh);
const pickedBoard = new Board(byId("picked"), range, cursor);
const sections = Object.keys(SECTIONS).map((title) => sectionWithBoard(title, range, cursor));
const chosenSubjects = new Map();
const databases = byId("instance");
let isYoung = true;

function panelOf(catalogue, title, metrics) {
  const leftOut = catalogue.leftOut(metrics, chosenSubjects);
  const lines = catalogue.lines(metrics, chosenSubjects);
  return { title: leftOut ? `${title} (${leftOut} more under “Any metric”)` : title, lines };
}

async function load() {
  const { results, now } = await loadMetrics(host.name);
  range.nowS = now;
  const { bounds } = range;
  const catalogue = new Catalogue(results, databases.value);
  const panels = Object.values(SECTIONS).map((section) =>
    Object.entries(section).map(([title, metrics]) => panelOf(catalogue, title, metrics)),
  );
  const picked = [...browser.picked].map((name) =>
    panelOf(catalogue, name, { [name]: catalogue.byName.get(name)?.[0].title }),
  );
  const lines = [...panels.flat(), ...picked].flatMap((panel) => panel.lines);
  const [bucketS, spans] = await Promise.all([
    loadPoints(host.name, lines, bounds),
    loadSpans(host.name, bounds),
  ]);
  isYoung = lines.every((line) => line.points.length < 3);
  return { catalogue, panels, picked, bounds, spans, bucketS };
}

function draw({ catalogue, panels, picked, bounds, spans, bucketS }) {
  markFresh("charts");
  byId("watched").hidden = !catalogue.instances.length && !catalogue.entries.length;
  byId("nothing-yet").hidden = !byId("watched").hidden;
  showPresent(catalogue);
  for (const [at, { node, board }] of sections.entries()) {
    node.hidden = panels[at].every((panel) => !panel.lines.length);
    board.draw(panels[at], bounds, spans);
  }
  pickedBoard.draw(picked, bounds, spans);
  showSizes(byId("sizes"), catalogue.entries);
  browser.show(catalogue);
  byId("resolution").textContent = bucketS
    ? `Times are in ${ZONE}. Lines pass through the lowest and highest of every ${inUnit(bucketS, "s")}.`
    : `Times are in ${ZONE}.`;
  showMoment();
}

function fail(error) {
  byId("present").replaceChildren();
  byId("moment").textContent = "Not live";
  markStale("charts", error.message);
}

function showPresent(catalogue) {
  const stats = PRESENT.flatMap((name) => catalogue.parts(name)).map(({ title, owner, present, unit }) =>
    element(
      "div",
      {},
      element("dt", {}, owner ? `${title}, ${owner}` : title),
      element("dd", {}, inUnit(present, unit)),
    ),
  );
  byId("present").replaceChildren(...stats);
}

function showMoment() {
  const shown = range.fixed ? range.fixed.map(moment).join(" to ") : `Live, ${moment(range.nowS)}`;
  byId("moment").textContent = `${cursor.t === null ? shown : `At ${moment(cursor.t)}`} ${ZONE}`;
}

/** As often as a new sample could show: a long range gains nothing from every poll. */
function pauseS() {
  const [from, to] = range.bounds;
  if (range.fixed) return 15;
  return isYoung ? 1 : Math.min(Math.max(Math.min(host.interval_s, 5), (to - from) / 600), 30);
}

async function keepRefreshing() {
  if (!document.hidden) await refresh();
  setTimeout(keepRefreshing, 1000 * pauseS());
}

databases.value = viewValue("instance") ? `=${viewValue("instance")}` : viewValue("databases");
databases.value ||= "sum";
databases.addEventListener("change", () => {
  const { value } = databases;
  rememberView({
    instance: value.startsWith("=") ? value.slice(1) : null,
    databases: value === "apart" ? value : null,
  });
  refresh();
});
cursor.addEventListener("move", showMoment);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
byId("panels").append(...sections.map((section) => section.node));
keepRefreshing();
