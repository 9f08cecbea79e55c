import { call } from "../common/api.js";
import { notice } from "../common/dom.js";
import { reportNotices } from "./report.js";

document.getElementById("poll-now")?.addEventListener("click", async ({ target: button }) => {
  const result = document.getElementById("poll-result");
  button.disabled = true;
  result.replaceChildren(notice("", "Polling…"));
  const failed = (error) => [notice("bad", error.message)];
  result.replaceChildren(...(await call("POST", button.dataset.address).then(reportNotices, failed)));
  button.disabled = false;
});

document.getElementById("variable-search")?.addEventListener("input", ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  for (const row of document.querySelectorAll("#variables tbody tr"))
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
});
