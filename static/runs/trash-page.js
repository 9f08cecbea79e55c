import { onSubmit } from "../common/once.js";
import { restore } from "../common/trash.js";

for (const form of document.querySelectorAll("[data-entry]"))
  onSubmit(form, () => restore(form.dataset.entry));
