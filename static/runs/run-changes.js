// Changing runs, after a confirmation that names them and says what would be merged.
import { call } from "../common/api.js";
import { confirmed } from "../common/confirm.js";

export const runAddress = (id) => `/api/v1/runs/${id}/`;

export async function confirmChanges(runs, changes, button) {
  const consequences = await call("POST", "/api/v1/run-changes/preview/", { runs, changes });
  return confirmed(consequences, button, "What changes");
}
