// Makes one gesture one action, however the second click or key press arrives.
import { notice } from "./dom.js";

// How long a form that has acted ignores another try, also on the page that follows.
const REST_MS = 1000;
const LAST_ACTION = "last-action";
let isLeaving = false;

const isBusy = (form) => form.ariaBusy === "true";
const nameOf = (form) => form.dataset.api ?? form.getAttribute("id");

/** Not `disabled`, which would take the focus away, and the button's value out of the form. */
function setBusy(form, busy) {
  form.ariaBusy = busy || null;
  for (const button of form.querySelectorAll("button:not([type=button])")) button.ariaDisabled = busy || null;
}

/** Typing shows that the next try is meant, and so ends the rest early. */
function rest(form, lengthMs) {
  const over = new AbortController();
  const wake = () => {
    if (!over.signal.aborted) setBusy(form, false);
    over.abort();
  };
  setBusy(form, true);
  form.addEventListener("input", wake, { signal: over.signal });
  if (lengthMs) setTimeout(wake, lengthMs);
}

/** Goes to `url`, or loads this page again. It never settles, so the form that waits for it stays busy. */
export function leave(url = location.href) {
  isLeaving = true;
  for (const form of [...document.forms].filter(isBusy)) {
    sessionStorage.setItem(LAST_ACTION, JSON.stringify({ name: nameOf(form), at: Date.now() }));
    // Or the browser would fill in what was sent, as if it were a new change.
    form.autocomplete = "off";
  }
  if (new URL(url, location.href).pathname === location.pathname) {
    history.replaceState(null, "", url);
    location.reload();
  } else location.assign(url);
  return new Promise(() => {});
}

/** Runs `action` while the form is busy, and shows its failure. It returns true if it acted and stayed. */
export async function act(form, action) {
  form.querySelector(".failure")?.remove();
  setBusy(form, true);
  const hasActed = await action().catch((error) => {
    const failure = notice("bad", error.message);
    failure.classList.add("failure");
    (form.querySelector("[data-failure]") ?? form).append(failure);
    failure.scrollIntoView({ block: "nearest" });
  });
  if (hasActed === true) rest(form, REST_MS);
  else setBusy(form, false);
}

/** `action` gets the button that was pressed. */
export function onSubmit(form, action) {
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    act(form, async () => action(event.submitter));
  });
}

function ignore(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Whether pressing it changes something, as opposed to a control of the view, which may be clicked fast. */
const acts = (target) => target.closest?.("dialog button, [data-acts], form button:not([type=button])");

addEventListener(
  "click",
  (event) => {
    // The browser goes on counting clicks when a dialog or a new page comes between them.
    if (event.detail > 1 && acts(event.target)) ignore(event);
  },
  true,
);

addEventListener(
  "keydown",
  (event) => {
    if (!event.repeat || !["Enter", " "].includes(event.key)) return;
    if (acts(event.target) || (event.key === "Enter" && event.target.matches("input, select"))) ignore(event);
  },
  true,
);

addEventListener(
  "submit",
  (event) => {
    if (isBusy(event.target)) ignore(event);
    // The browser sends these itself: signing in and out, and passwords.
    else if (event.target.getAttribute("method") === "post") {
      isLeaving = true;
      rest(event.target);
    }
  },
  true,
);

// Back would otherwise show the page as it was before its own action.
addEventListener("pageshow", (event) => event.persisted && isLeaving && location.reload());

const last = JSON.parse(sessionStorage.getItem(LAST_ACTION));
const restLeftMs = last?.name ? Math.min(last.at + REST_MS - Date.now(), REST_MS) : 0;
sessionStorage.removeItem(LAST_ACTION);
for (const form of document.forms) if (restLeftMs > 0 && nameOf(form) === last.name) rest(form, restLeftMs);
