import { call } from "../common/api.js";
import { leave, onSubmit } from "../common/once.js";

function order(form) {
  const data = new FormData(form);
  const filled = [...data].filter(([, value]) => value !== "");
  return { ...Object.fromEntries(filled), hosts: data.getAll("hosts") };
}

function narrowHosts(form, text) {
  for (const box of form.querySelectorAll("[name=hosts]")) {
    box.closest("label").hidden = !box.checked && !box.value.toLowerCase().includes(text.toLowerCase());
  }
}

export function setUpNewWindow(dialog, opener) {
  const form = dialog.querySelector("form");
  const { repeat, until } = form.elements;
  opener.addEventListener("click", () => dialog.showModal());
  form.querySelector("[data-close]").addEventListener("click", () => dialog.close());
  form
    .querySelector("[type=search]")
    ?.addEventListener("input", (event) => narrowHosts(form, event.target.value));
  repeat.addEventListener("change", () => {
    until.disabled = !repeat.value;
    until.closest("label").hidden = until.disabled;
  });
  onSubmit(form, async () => {
    await call("POST", form.action, order(form));
    return leave();
  });
}
