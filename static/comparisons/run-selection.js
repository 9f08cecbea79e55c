// The ticks of the run table, and what is done to the ticked runs. They have no bearing on what is drawn.
import { call } from "../common/api.js";
import { valuesOf } from "../common/fields.js";
import { counted } from "../common/format.js";
import { leave, onSubmit } from "../common/once.js";
import { moveToTrash } from "../common/trash.js";
import { confirmChanges, runAddress } from "../runs/run-changes.js";

/** This page's address, without those runs in its overlay. */
function viewWithout(ids) {
  const url = new URL(location.href);
  const drawn = url.searchParams.get("runs")?.split(",") ?? [];
  const rest = drawn.filter((id) => !ids.includes(Number(id)));
  if (rest.length === drawn.length) return url.href;
  if (rest.length) url.searchParams.set("runs", rest.join());
  else url.searchParams.delete("runs");
  return url.href;
}

export function startRunSelection(panel) {
  const boxes = [...document.querySelectorAll("input[name=run]")];
  const all = document.getElementById("tick-all");
  const status = panel.querySelector("[role=status]");
  const invitation = status.textContent;
  const ticked = () => boxes.filter((box) => box.checked).map((box) => Number(box.value));

  function show() {
    const count = ticked().length;
    all.checked = count === boxes.length;
    all.indeterminate = count > 0 && !all.checked;
    panel.querySelector("fieldset").disabled = !count;
    panel.classList.toggle("in-use", count > 0);
    status.textContent = count ? `${counted(count, "run")} ticked` : invitation;
  }

  function tickAll(checked) {
    for (const box of boxes) box.checked = checked;
    show();
  }

  async function change(changes, button) {
    const ids = ticked();
    if (!(await confirmChanges(ids, changes, button))) return false;
    for (const [done, id] of ids.entries()) {
      await call("PATCH", runAddress(id), changes).catch((error) => {
        throw done ? new Error(`Stopped after ${counted(done, "run")}. ${error.message}`) : error;
      });
      boxes.find((box) => Number(box.value) === id).checked = false;
      show();
    }
    return leave("experiment" in changes ? viewWithout(ids) : undefined);
  }

  for (const form of panel.querySelectorAll("[data-changes]"))
    onSubmit(form, (button) => change(valuesOf(form), button));
  onSubmit(document.getElementById("delete-runs"), (button) =>
    moveToTrash({ runs: ticked() }, button, viewWithout(ticked())),
  );
  for (const box of boxes) box.addEventListener("change", show);
  all.addEventListener("change", () => tickAll(all.checked));
  document.getElementById("untick").addEventListener("click", () => tickAll(false));
  // Back can bring the whole page out of memory, ticks and all.
  addEventListener("pagehide", () => tickAll(false));
  show();
}
