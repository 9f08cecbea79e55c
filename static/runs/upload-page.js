import { element, notice } from "../common/dom.js";
import { counted, lines, number } from "../common/format.js";
import { leave } from "../common/once.js";
import { chosenFiles, droppedFiles } from "./dropped-files.js";
import { sendUpload } from "./send-upload.js";
import { showOutcome, showTableChoice } from "./upload-preview.js";

const MB = 1024 * 1024;
// A preview sends the files once more, so a larger one waits to be asked for.
const AUTOMATIC_PREVIEW_BYTES = 50 * MB;

const [form, preview, progress, state, importButton, checkButton, chosen] = [
  "upload",
  "preview",
  "progress",
  "state",
  "import",
  "check",
  "chosen",
].map((id) => document.getElementById(id));
let files = [];
let sending = new AbortController();

const totalBytes = () => files.reduce((sum, { file }) => sum + file.size, 0);
const sizeText = (bytes) => (bytes < MB ? `${number(bytes / 1024)} kB` : `${number(bytes / MB)} MB`);

function fields() {
  const experiment = form.elements.experiment;
  experiment.value = experiment.value.trim().replace(/\s+/g, "-");
  return [...new FormData(form)].flatMap(([name, text]) => lines(text).map((value) => [name, value]));
}

function showProgress(share) {
  if (share < 1) progress.value = share;
  else progress.removeAttribute("value");
  state.textContent = share < 1 ? `Sending, ${Math.floor(share * 100)}%` : "Reading";
}

function setBusy(busy, locked = false) {
  progress.hidden = !busy;
  state.textContent = "";
  form.toggleAttribute("data-importing", locked);
  importButton.disabled = checkButton.disabled = locked || !files.length;
}

async function send(dryRun) {
  if (!files.length || form.hasAttribute("data-importing")) return;
  sending.abort();
  sending = new AbortController();
  const { signal } = sending;
  setBusy(true, !dryRun);
  showProgress(0);
  let isImported = false;
  try {
    if (totalBytes() > form.dataset.limitMb * MB) {
      throw new Error(
        `That is more than the limit of ${form.dataset.limitMb} MB. Compress the files, or send them in parts.`,
      );
    }
    const reply = await sendUpload(files, [...fields(), ["dry_run", dryRun]], showProgress, signal);
    showOutcome(preview, reply);
    showTableChoice(form, reply);
    isImported = !dryRun && reply.runs.length > 0;
    if (isImported) await openExperiment(reply);
  } catch (error) {
    if (!signal.aborted) preview.replaceChildren(notice("bad", error.message));
  }
  if (!signal.aborted) setBusy(false);
  // Until the files or the fields change.
  if (isImported) importButton.disabled = true;
}

function openExperiment({ status, errors, warnings, experiment_url: url }) {
  // Stays if there is something to read first.
  if (status === "imported" && !errors.length && !warnings.length) return leave(url);
  if (url) preview.append(element("p", {}, element("a", { href: url }, "Open the experiment")));
}

function changed() {
  if (form.hasAttribute("data-importing")) return;
  sending.abort();
  setBusy(false);
  chosen.hidden = !files.length;
  chosen.firstChild.textContent = `${files.length === 1 ? files[0].path : counted(files.length, "file")}, ${sizeText(totalBytes())}`;
  checkButton.hidden = totalBytes() <= AUTOMATIC_PREVIEW_BYTES;
  if (files.length && checkButton.hidden) send(true);
  else preview.replaceChildren();
}

function add(more) {
  const isSame = (a, b) =>
    a.path === b.path && a.file.size === b.file.size && a.file.lastModified === b.file.lastModified;
  files = [...files.filter((old) => !more.some((fresh) => isSame(old, fresh))), ...more];
  changed();
}

form.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return changed();
  add(chosenFiles(target.files));
  target.value = "";
});
// The form's own button is the preview, so that is what Enter in a field does.
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (progress.hidden) send(true);
});
importButton.addEventListener("click", () => send(false));
document.getElementById("clear").addEventListener("click", () => {
  files = [];
  for (const field of form.querySelectorAll("#table-choice [name]")) field.value = "";
  showTableChoice(form, { tables: [], errors: [] });
  changed();
});

// The whole page takes the drop: a near miss would otherwise open the file in its place.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop")
      droppedFiles(event.dataTransfer).then(add, (error) =>
        preview.replaceChildren(notice("bad", error.message)),
      );
  });
}
