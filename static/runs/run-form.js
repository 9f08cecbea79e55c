// The forms that change or delete the run of this page.
import { call } from "../common/api.js";
import { changesOf } from "../common/fields.js";
import { leave, onSubmit } from "../common/once.js";
import { moveToTrash } from "../common/trash.js";
import { confirmChanges, runAddress } from "./run-changes.js";

export function startRunForm({ id }) {
  const form = document.getElementById("run-form");
  onSubmit(form, async (button) => {
    const changes = await changesOf(form, runAddress(id));
    const regroups = "variant" in changes || "experiment" in changes;
    if (regroups && !(await confirmChanges([id], changes, button))) return false;
    if (Object.keys(changes).length) await call("PATCH", runAddress(id), changes);
    return leave();
  });
  const deletion = document.getElementById("delete-run");
  onSubmit(deletion, (button) => moveToTrash({ runs: [id] }, button, deletion.dataset.then));
}
