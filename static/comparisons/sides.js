// The form that chooses the two sides. An uploader's choice of baseline is kept with the experiment.
import { call } from "../common/api.js";

export function startSides(form) {
  const { baseline, contender } = form.elements;
  const [shownBaseline, shownContender] = [baseline.value, contender.value];

  for (const select of [baseline, contender]) {
    select.addEventListener("change", () => {
      // Another side has other commits and batches.
      for (const pin of form.querySelectorAll("[data-pin]")) pin.remove();
      if (baseline.value !== contender.value || shownBaseline === shownContender) return;
      if (select === baseline)
        contender.value = shownContender === baseline.value ? shownBaseline : shownContender;
      else baseline.value = shownBaseline === contender.value ? shownContender : shownBaseline;
    });
  }

  form.addEventListener("submit", async (event) => {
    if (!form.dataset.keeps || baseline.value === shownBaseline) return;
    event.preventDefault();
    // A side of labels is no variant and is refused, but can be shown all the same.
    await call("PATCH", form.dataset.keeps, { baseline: baseline.value }).catch(() => {});
    form.submit();
  });
}
