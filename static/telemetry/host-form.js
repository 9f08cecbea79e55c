// Not left to forms.js, since tags are a list and a new name is a new address.
import { call } from "../common/api.js";
import { notice } from "../common/dom.js";
import { lines } from "../common/format.js";

document.getElementById("host-form")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const { name, opsview_name, tags } = Object.fromEntries(new FormData(form));
  form.querySelector(".notice")?.remove();
  try {
    const changes = { name, opsview_name: opsview_name || null, tags: lines(tags.replaceAll(",", "\n")) };
    const host = await call("PATCH", form.dataset.address, changes);
    location.assign(`/hosts/${encodeURIComponent(host.name)}/${location.search}`);
  } catch (error) {
    form.append(notice("bad", error.message));
  }
});
