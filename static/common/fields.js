// Reads a form as the body of a request.
//   On a field:  data-empty="null" or "skip"; data-pairs for key=value lines; data-list for names between commas;
//                data-always to send it even as the page wrote it.
import { call } from "./api.js";
import { lines } from "./format.js";

function pairs(text) {
  return Object.fromEntries(
    lines(text).map((line) => {
      const at = line.indexOf("=");
      if (at < 1) throw new Error(`A label is written key=value, which “${line}” is not.`);
      return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
    }),
  );
}

function parsed(field, text = field.value) {
  if (field.type === "checkbox") return field.checked;
  if ("pairs" in field.dataset) return pairs(text);
  if ("list" in field.dataset) return lines(text.replaceAll(",", "\n"));
  if (text === "" && field.dataset.empty) return field.dataset.empty === "null" ? null : undefined;
  return text;
}

/** Whether it differs from what the page was loaded with. */
export function isChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  if (!field.options) return field.value !== field.defaultValue;
  const loaded = [...field.options].find((option) => option.defaultSelected) ?? field.options[0];
  return field.value !== loaded.value;
}

const fieldsOf = (form) => [...form.querySelectorAll("[name]:not(button)")];
const isGiven = ([, value]) => value !== undefined;

export function valuesOf(form) {
  return Object.fromEntries(
    fieldsOf(form)
      .map((field) => [field.name, parsed(field)])
      .filter(isGiven),
  );
}

/** The stored value, with what the user added to the field, altered in it and took out of it. */
function merged(field, stored) {
  const [before, after] = [parsed(field, field.defaultValue), parsed(field)];
  if ("list" in field.dataset) {
    const kept = stored.filter((name) => after.includes(name) || !before.includes(name));
    return [...new Set([...kept, ...after.filter((name) => !before.includes(name))])];
  }
  if ("pairs" in field.dataset) {
    const isKept = ([key]) => Object.hasOwn(after, key) || !Object.hasOwn(before, key);
    const isNew = ([key, value]) => before[key] !== value;
    return Object.fromEntries([
      ...Object.entries(stored).filter(isKept),
      ...Object.entries(after).filter(isNew),
    ]);
  }
  refuseIfRewritten(field, stored);
  return after;
}

/** Prose cannot be merged, so the user sees the other version before replacing it. */
export function refuseIfRewritten(field, stored) {
  const plain = (text) => lines(text).join("\n");
  if ([field.defaultValue, field.value].some((text) => plain(text) === plain(stored))) return;
  field.defaultValue = stored;
  throw new Error(`This was changed since the page was loaded, to “${stored}”. Save again to replace that.`);
}

/** What a PATCH of `url` must hold to make the user's changes, and undo nobody else's. */
export async function changesOf(form, url) {
  const isSent = (field) => field.type === "hidden" || "always" in field.dataset || isChanged(field);
  const hasParts = (field) => field.matches("textarea, [data-list]");
  const fields = fieldsOf(form).filter(isSent);
  const stored = fields.some(hasParts) && (await call("GET", url));
  return Object.fromEntries(
    fields
      .map((field) => [field.name, hasParts(field) ? merged(field, stored[field.name]) : parsed(field)])
      .filter(isGiven),
  );
}

/** The reply; or null, if there was nothing to send. */
export async function saveChanges(form, url) {
  const changes = await changesOf(form, url);
  return Object.keys(changes).length ? call("PATCH", url, changes) : null;
}
