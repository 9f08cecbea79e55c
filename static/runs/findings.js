// The table of findings: unfolding a pattern, zooming to a finding, and reviewing one.
import { number } from "../common/format.js";

const LEAST_MARGIN_S = 10;

function zoomTo(range, { start, end }) {
  const margin = Math.max(end - start, LEAST_MARGIN_S);
  range.set(Number(start) - margin, Number(end) + margin);
  document.getElementById("charts").scrollIntoView();
}

function review(row) {
  const dialog = document.getElementById("review");
  const { kind, start, end, note } = row.dataset;
  const fields = dialog.querySelector("form").elements;
  for (const [name, value] of Object.entries({ kind, start_s: start, end_s: end, note }))
    fields[name].value = value;
  fields.dismissed.checked = row.classList.contains("dismissed");
  dialog.querySelector("h2").textContent =
    `${row.querySelector("[data-zoom]").textContent} at ${number(start)} s`;
  dialog.showModal();
}

export function startFindings(range) {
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
