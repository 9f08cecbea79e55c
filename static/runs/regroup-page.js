// Previews a regrouping as it is typed, applies it, and undoes the latest.
import { call } from "../common/api.js";
import { element, notice } from "../common/dom.js";
import { counted } from "../common/format.js";
import { leave, onSubmit } from "../common/once.js";
import { countsTable } from "./counts-table.js";

const TYPING_PAUSE_MS = 250;
const OUTCOME = "regrouping-outcome";
const SHOWN_VALUES = 6;

const form = document.getElementById("regroup");
const [effects, grids, apply] = ["effects", "grids", "apply"].map((id) => document.getElementById(id));
const choices = [...form.querySelectorAll(".chips button")];
let action;
let timer;
let isAsking = false;
// The request whose preview is on the page. Nothing else can be applied.
let previewed = null;

/** The request that the form stands for, or null until it is filled in. */
function wanted() {
  const fields = [...new FormData(form)];
  const isFilled = fields.length && fields.every(([, value]) => value.trim());
  return isFilled ? { action, ...Object.fromEntries(fields) } : null;
}

const isWanted = (request) => JSON.stringify(request) === JSON.stringify(wanted());

function grid(title, coverage) {
  const variants = counted(new Set(coverage.cells.map((cell) => cell.variant)).size, "variant");
  const holes = coverage.hole_count ? `, ${counted(coverage.hole_count, "missing cell")}` : "";
  return element("section", {}, element("h2", {}, `${title}: ${variants}${holes}`), countsTable(coverage));
}

function unmatchedRuns({ unmatched, unmatched_count: count }) {
  if (!count) return [];
  const cause = action === "pattern" ? "The pattern does not match" : "The label is missing from";
  const items = unmatched.map(({ id, path }) =>
    element("li", {}, element("a", { href: `/runs/${id}/` }, path)),
  );
  if (count > items.length) items.push(element("li", {}, `and ${count - items.length} more`));
  return [
    notice(
      "warning",
      `${cause} ${counted(count, "run")}, which will stay as ${count > 1 ? "they are" : "it is"}.`,
    ),
    element("details", {}, element("summary", {}, "Which runs"), element("ul", { class: "plain" }, ...items)),
  ];
}

function labelList(labels) {
  const texts = Object.entries(labels).map(([key, values]) => {
    const more = values.length > SHOWN_VALUES ? ", …" : "";
    return `${key} (${values.slice(0, SHOWN_VALUES).join(", ")}${more})`;
  });
  return texts.length ? ` Labels afterwards: ${texts.join("; ")}.` : "";
}

function show(preview) {
  const { run_count: count, follows } = preview;
  effects.replaceChildren(
    element(
      "p",
      {},
      element("b", {}, count ? `${counted(count, "run")} will change.` : "No run would change."),
      labelList(preview.labels),
      follows.length ? ` Also updated: ${follows.join(", ")}.` : "",
    ),
    ...preview.warnings.map(({ detail }) => notice("warning", detail)),
    ...unmatchedRuns(preview),
  );
  grids.replaceChildren(grid("Afterwards", preview.after), grid("Now", preview.before));
  apply.disabled = !count;
}

function clear(...notices) {
  effects.replaceChildren(...notices);
  grids.replaceChildren();
}

/** One request at a time, since a large experiment takes seconds. */
async function refresh() {
  const request = wanted();
  if (isAsking) return;
  if (!request) return clear();
  isAsking = true;
  const reply = await call("POST", form.dataset.address, { ...request, dry_run: true }).catch(
    (error) => error,
  );
  isAsking = false;
  if (!isWanted(request)) return refresh();
  if (reply instanceof Error) return clear(notice("bad", reply.message.replace(/^\w+: /, "")));
  previewed = request;
  show(reply.preview);
}

function onInput() {
  apply.disabled = true;
  form.querySelector(".failure")?.remove();
  clearTimeout(timer);
  timer = setTimeout(refresh, TYPING_PAUSE_MS);
}

function choose(chosen) {
  action = chosen;
  for (const button of choices) button.ariaPressed = button.value === action;
  for (const part of form.querySelectorAll("[data-action]")) {
    part.hidden = part.dataset.action !== action;
    for (const field of part.querySelectorAll("[name]")) field.disabled = part.hidden;
  }
  clear();
  onInput();
}

/** Loads the page again, which then says what happened. */
function report(text) {
  sessionStorage.setItem(OUTCOME, text);
  return leave(location.pathname);
}

for (const button of choices) button.addEventListener("click", () => choose(button.value));
form.addEventListener("input", onInput);

onSubmit(form, async () => {
  if (!isWanted(previewed)) return false;
  const reply = await call("POST", form.dataset.address, previewed);
  return report(`Regrouped ${counted(reply.run_count, "run")}.`);
});

const undo = document.getElementById("undo");
onSubmit(undo, async () => {
  const { undone } = await call("POST", undo.dataset.address, {});
  const edited = undone.edited_count
    ? ` Edited since, and left alone: ${counted(undone.edited_count, "run")}.`
    : "";
  const warnings = undone.warnings.map(({ detail }) => ` ${detail}`).join("");
  return report(`Undone for ${counted(undone.run_count, "run")}.${edited}${warnings}`);
});

const outcome = document.getElementById("outcome");
outcome.textContent = sessionStorage.getItem(OUTCOME);
outcome.hidden = !outcome.textContent;
sessionStorage.removeItem(OUTCOME);
choose("pattern");
