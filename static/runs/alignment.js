// The forms that say where a run's telemetry lies: its clocks' offsets, and its hosts and start.
import { call } from "../common/api.js";
import { notice } from "../common/dom.js";

function onSubmit(form, run, changesOf) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    form.querySelector(".notice")?.remove();
    try {
      await call("PATCH", `/api/v1/runs/${run.id}/`, changesOf(form.elements, event.submitter?.value));
      location.reload();
    } catch (error) {
      form.append(notice("bad", error.message));
    }
  });
}

export function startAlignment(run) {
  for (const form of document.querySelectorAll("[data-clock]")) {
    onSubmit(form, run, ({ offset }, chosen) => {
      const offsets = new Map(Object.entries(run.clock_offsets));
      if (chosen === "reset") offsets.delete(form.dataset.clock);
      else offsets.set(form.dataset.clock, Number(chosen || offset.value));
      return { clock_offsets: Object.fromEntries(offsets) };
    });
  }
  const whereabouts = document.getElementById("whereabouts");
  if (whereabouts) {
    onSubmit(whereabouts, run, ({ hosts, started_at }) => ({
      hosts: hosts.value
        .split(",")
        .map((name) => name.trim())
        .filter(Boolean),
      started_at: started_at.value.trim() || null,
    }));
  }
}
