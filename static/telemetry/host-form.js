// Not left to forms.js, since a new name is a new address.
import { saveChanges } from "../common/fields.js";
import { leave, onSubmit } from "../common/once.js";

const form = document.getElementById("host-form");
onSubmit(form, async () => {
  const host = await saveChanges(form, form.dataset.address);
  return leave(host ? `/hosts/${encodeURIComponent(host.name)}/${location.search}` : undefined);
});
