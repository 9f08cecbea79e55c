// The table of findings: unfolding a pattern, zooming to a finding, and reviewing one.
import { call } from "../common/api.js";
import { isChanged, refuseIfRewritten } from "../common/fields.js";
import { number } from "../common/format.js";
import { leave, onSubmit } from "../common/once.js";
import { runAddress } from "./run-changes.js";

const MIN_MARGIN_S = 10;

function zoomTo(range, { start, end }) {
  const margin = Math.max(end - start, MIN_MARGIN_S);
  range.set(Number(start) - margin, Number(end) + margin);
  document.getElementById("charts").scrollIntoView();
}

function review(row) {
  const dialog = document.getElementById("review");
  const { kind, start, end, note } = row.dataset;
  const form = dialog.querySelector("form");
  Object.assign(form.dataset, { kind, start, end });
  form.elements.note.defaultValue = note;
  form.elements.dismissed.defaultChecked = row.classList.contains("dismissed");
  form.reset();
  for (const effect of form.querySelectorAll("[data-kinds]"))
    effect.hidden = !effect.dataset.kinds.split(" ").includes(kind);
  form.querySelector(".failure")?.remove();
  dialog.querySelector("h2").textContent =
    `${row.querySelector("[data-zoom]").textContent} at ${number(start)} s`;
  dialog.showModal();
}

/** A review replaces the one before it, so the part that the user left alone is sent as it is stored now. */
async function saveReview(run, form) {
  const { note, dismissed } = form.elements;
  const { kind } = form.dataset;
  const [start_s, end_s] = [form.dataset.start, form.dataset.end].map(Number);
  if (!isChanged(note) && !isChanged(dismissed)) return leave();
  const { findings } = await call("GET", runAddress(run.id));
  const stored = findings.find((one) => one.kind === kind && one.start_s === start_s && one.end_s === end_s);
  if (!stored) throw new Error("The findings have changed since the page was loaded. Reload it.");
  if (isChanged(note)) refuseIfRewritten(note, stored.note);
  await call("POST", `${runAddress(run.id)}reviews/`, {
    kind,
    start_s,
    end_s,
    note: isChanged(note) ? note.value : stored.note,
    dismissed: isChanged(dismissed) ? dismissed.checked : stored.dismissed,
  });
  return leave();
}

export function startFindings(run, range) {
  const form = document.getElementById("review-form");
  onSubmit(form, () => saveReview(run, form));
  document.getElementById("findings")?.addEventListener("click", ({ target }) => {
    if (target.closest("a")) return;
    const button = target.closest("button");
    const row = target.closest("tr[data-kind]");
    if (button?.hasAttribute("aria-controls")) {
      const members = document.getElementById(button.getAttribute("aria-controls"));
      members.hidden = !members.hidden;
      button.setAttribute("aria-expanded", !members.hidden);
    } else if (button?.hasAttribute("data-close")) button.closest("dialog").close();
    else if (button?.hasAttribute("data-review")) review(row);
    else if (row) zoomTo(range, row.dataset);
  });
}
