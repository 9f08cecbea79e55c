// A dialog that adds the runs of any experiment to the overlay, or takes them off it.
import { latestOnly } from "../charts/time-range.js";
import { call, get } from "../common/api.js";
import { element, notice } from "../common/dom.js";

export function pickForeignRuns(chosen, choose) {
  const picked = new Set(chosen);
  const search = element("input", { type: "search", placeholder: "words in its name" });
  const experiments = element("select", { "aria-label": "Experiment" });
  const runs = element("div", { class: "stack picked" });
  const form = element(
    "form",
    { method: "dialog", class: "stack" },
    element("h2", { id: "picker-title" }, "Overlay runs of another experiment"),
    element("label", {}, "Search", search),
    element("label", {}, "Experiment", experiments),
    runs,
    element(
      "div",
      { class: "actions" },
      element("button", { class: "primary", value: "apply" }, "Overlay"),
      element("button", {}, "Cancel"),
    ),
  );
  const dialog = document.body.appendChild(element("dialog", { "aria-labelledby": "picker-title" }, form));
  const fail = (error) => runs.replaceChildren(notice("bad", error.message));

  function checkbox(run) {
    const box = element("input", { type: "checkbox" });
    box.checked = picked.has(String(run.id));
    box.addEventListener("change", () => picked[box.checked ? "add" : "delete"](String(run.id)));
    const facts = [
      run.name || run.variant,
      run.workload,
      run.concurrency && `concurrency ${run.concurrency}`,
    ];
    return element("label", { class: "check" }, box, `${facts.filter(Boolean).join(", ")} (run ${run.id})`);
  }

  function addRuns({ results, next }) {
    runs.append(...results.filter((run) => run.intervals && !run.excluded).map(checkbox));
    const more = element("button", { type: "button" }, "More runs");
    more.addEventListener("click", () => {
      more.remove();
      call("GET", `/api/v1/runs/${new URL(next).search}`).then(addRuns, fail);
    });
    if (next) runs.append(more);
    else if (!runs.children.length) runs.append(notice("", "No run with intervals was found."));
  }

  const listRuns = latestOnly(
    () =>
      experiments.value ? get("runs/", { experiment: experiments.value, page_size: 100 }) : { results: [] },
    (page) => {
      runs.replaceChildren();
      addRuns(page);
    },
    fail,
  );
  const listExperiments = latestOnly(
    () => get("experiments/", { q: search.value, page_size: 200 }),
    ({ results }) => {
      const others = results.filter(({ url }) => new URL(url).pathname !== location.pathname).reverse();
      experiments.replaceChildren(
        ...others.map(({ slug, title }) => element("option", { value: slug }, title || slug)),
      );
      listRuns();
    },
    fail,
  );
  search.addEventListener("input", listExperiments);
  experiments.addEventListener("change", listRuns);
  dialog.addEventListener("close", () => {
    if (dialog.returnValue === "apply") choose([...picked]);
    dialog.remove();
  });
  dialog.showModal();
  listExperiments();
}
