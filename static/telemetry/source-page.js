import { call } from "../common/api.js";
import { notice } from "../common/dom.js";
import { onSubmit } from "../common/once.js";
import { reportNotices } from "./report.js";

const poll = document.getElementById("poll-now");
onSubmit(poll, async () => {
  const result = document.getElementById("poll-result");
  result.replaceChildren(notice("", "Polling…"));
  const failed = (error) => [notice("bad", error.message)];
  result.replaceChildren(...(await call("POST", poll.dataset.address).then(reportNotices, failed)));
  return true;
});

document.getElementById("variable-search")?.addEventListener("input", ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  for (const row of document.querySelectorAll("#variables tbody tr"))
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
});
