// Moving runs and experiments to the trash and back, and saying so on the page that follows.
import { call } from "./api.js";
import { confirmed } from "./confirm.js";
import { element } from "./dom.js";
import { leave, onSubmit } from "./once.js";

const TRASH = "/api/v1/trash/";
const OUTCOME = "trash-outcome";

/** `what` is {runs} or {experiment}. Once the user has agreed, the page at `then` offers to undo it. */
export async function moveToTrash(what, button, then) {
  if (!(await confirmed(await call("POST", `${TRASH}?dry_run`, what), button))) return false;
  const entry = await call("POST", TRASH, what);
  sessionStorage.setItem(OUTCOME, JSON.stringify({ text: entry.description, entryId: entry.id }));
  return leave(then);
}

export async function restore(entryId) {
  const { url, detail } = await call("POST", `${TRASH}${entryId}/restore/`);
  sessionStorage.setItem(OUTCOME, JSON.stringify({ text: detail }));
  // On the experiment's own page, the view is kept.
  const path = new URL(url, location.href).pathname;
  return leave(path === location.pathname ? location.href : path);
}

export function showTrashOutcome() {
  const { text, entryId } = JSON.parse(sessionStorage.getItem(OUTCOME)) ?? {};
  if (!text) return;
  sessionStorage.removeItem(OUTCOME);
  const status = element("span", { role: "status" });
  const close = element("button", { type: "button", class: "quiet", "aria-label": "Close" }, "×");
  const form = element("form", { id: "trash-outcome", class: "inline" }, status, close);
  close.addEventListener("click", () => form.remove());
  document.querySelector("main").prepend(form);
  if (!entryId) return status.append(text);
  status.append("Moved to the ", element("a", { href: "/trash/" }, "trash"), `. ${text}.`);
  status.after(element("button", {}, "Undo"));
  onSubmit(form, () => restore(entryId));
}
