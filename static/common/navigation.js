// The newest navigation cancels the one before it, so those that a page starts by itself wait for the user's.

// A download, or a load that was stopped, leaves the page where it is and sends no event.
const MAX_LOAD_MS = 15_000;
const LOOK_EVERY_MS = 250;
let leavingUntil = 0;
let isReloadAsked = false;

addEventListener("beforeunload", () => {
  leavingUntil = performance.now() + MAX_LOAD_MS;
});

/** Calls `go` once no other page is being loaded and `isHeld` is false. */
export function goWhenFree(go, isHeld = () => false) {
  if (performance.now() >= leavingUntil && !isHeld()) go();
  else setTimeout(goWhenFree, LOOK_EVERY_MS, go, isHeld);
}

/** For a page that finds itself out of date. A busy form may be the cause, and knows where to go next. */
export function reloadWhenFree() {
  if (isReloadAsked) return;
  isReloadAsked = true;
  goWhenFree(
    () => location.reload(),
    () => document.querySelector("form[aria-busy=true]"),
  );
}
