import { call } from "../common/api.js";
import { notice } from "../common/dom.js";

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

async function create(form) {
  const button = form.querySelector("button.primary");
  form.querySelector(".notice")?.remove();
  button.disabled = true;
  try {
    await call("POST", form.action, order(form));
    location.reload();
  } catch (error) {
    button.parentElement.before(notice("bad", error.message));
    button.disabled = false;
    button.focus();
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
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    create(form);
  });
}
