// The forms that set the offsets of a run's telemetry clocks.
import { call } from "../common/api.js";
import { isChanged } from "../common/fields.js";
import { leave, onSubmit } from "../common/once.js";
import { runAddress } from "./run-changes.js";

/** Null goes back to the offset that BenchHub found. The other clocks keep what they have by now. */
async function setOffset(run, clock, offsetS) {
  const offsets = new Map(Object.entries((await call("GET", runAddress(run.id))).clock_offsets));
  if (offsetS === null) offsets.delete(clock);
  else offsets.set(clock, offsetS);
  await call("PATCH", runAddress(run.id), { clock_offsets: Object.fromEntries(offsets) });
}

export function startAlignment(run) {
  for (const form of document.querySelectorAll("[data-clock]")) {
    const { offset } = form.elements;
    onSubmit(form, async ({ value: chosen }) => {
      if (chosen === "reset") await setOffset(run, form.dataset.clock, null);
      else if (chosen || isChanged(offset))
        await setOffset(run, form.dataset.clock, Number(chosen || offset.value));
      return leave();
    });
  }
}
