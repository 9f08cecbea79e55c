// Sends a form marked data-api="METHOD URL" to the API as JSON, so that pages and scripts share one code path.
//   On the form:  data-confirm (a question), data-then (where to go), data-reveal (a reply field to show),
//                 data-each (checkboxes whose values are run ids; one call for each).
//   On a field:   data-empty="null" or "skip"; data-pairs for key=value lines.
import { call } from "./api.js";
import { notice } from "./dom.js";
import { counted, lines } from "./format.js";

function pairs(text) {
  return Object.fromEntries(
    lines(text).map((line) => {
      const at = line.indexOf("=");
      if (at < 1) throw new Error(`A label is written key=value, which “${line}” is not.`);
      return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
    }),
  );
}

function fieldValue(field) {
  if (field.type === "checkbox") return field.checked;
  if ("pairs" in field.dataset) return pairs(field.value);
  if (field.value === "" && field.dataset.empty) return field.dataset.empty === "null" ? null : undefined;
  return field.value;
}

function addresses(form, url) {
  if (!form.dataset.each) return [url];
  const ticked = [...document.querySelectorAll(form.dataset.each)];
  if (!ticked.length) throw new Error("Tick some runs in the table first.");
  return ticked.map((box) => `${url}${box.value}/`);
}

async function submit(form) {
  const [method, url] = form.dataset.api.split(" ");
  const fields = [...form.querySelectorAll("[name]")];
  const body = Object.fromEntries(fields.map((field) => [field.name, fieldValue(field)]));
  const targets = addresses(form, url);
  const question = form.dataset.confirm?.replace("{count}", counted(targets.length, "run"));
  if (question && !confirm(question)) return;

  let reply;
  for (const [done, target] of targets.entries()) {
    reply = await call(method, target, body).catch((error) => {
      throw done ? new Error(`Stopped after ${counted(done, "run")}. ${error.message}`) : error;
    });
  }
  if (form.dataset.reveal) {
    const revealed = document.getElementById("revealed");
    revealed.querySelector("code").textContent = reply[form.dataset.reveal];
    revealed.hidden = false;
    form.reset();
  } else if (form.dataset.then) location.assign(form.dataset.then);
  else location.reload();
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  form.querySelector(".notice.bad")?.remove();
  const button = form.querySelector("button");
  button.disabled = true;
  await submit(form).catch((error) => form.append(notice("bad", error.message)));
  button.disabled = false;
});
