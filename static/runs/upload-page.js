import { element, notice } from "../common/dom.js";
import { counted, lines, number } from "../common/format.js";
import { leave } from "../common/once.js";
import { chosenFiles, onDrop } from "./dropped-files.js";
import { inPageWords } from "./field-names.js";
import { FileSelection } from "./file-selection.js";
import { LeaveOut } from "./leave-out.js";
import { namedAgain, sendUpload } from "./send-upload.js";
import { showNaming, showOutcome, showTableChoice } from "./upload-preview.js";
import { endProgress, showProgress } from "./upload-progress.js";
import { showPooling, showRoles } from "./upload-roles.js";

const MIB = 1024 * 1024;
// A preview sends and reads the files once more, so a larger one waits to be asked for.
const AUTOMATIC_PREVIEW_BYTES = 50 * MIB;
// The server can try these on the last preview, at once.
const NAMING_FIELDS = ["experiment", "variant", "workload", "pattern", "concurrency", "label"];

const [form, preview, importButton, checkButton, chosen] = [
  "upload",
  "preview",
  "import",
  "check",
  "chosen",
].map((id) => document.getElementById(id));
const selection = new FileSelection(Number(form.dataset.limitMb));
// Of the upload under way, if there is one. Aborting it cancels that upload.
let sending = null;
// The id of the last preview of these files, and the number of the last question about it.
let previewed = null;
let asked = 0;
// The pattern that edits of the roles have written, which then stay as the user left them.
let edited = "";
// The experiment that the folder's name has filled in.
let proposed = "";
const leaveOut = new LeaveOut(document.getElementById("leave-out"), renamed);

const isImporting = () => form.hasAttribute("data-importing");
const sizeText = (bytes) => (bytes < MIB ? `${number(bytes / 1024)} KiB` : `${number(bytes / MIB)} MiB`);

function fields() {
  const experiment = form.elements.experiment;
  experiment.value = experiment.value.trim().replace(/\s+/g, "-");
  return [
    ...[...new FormData(form)].flatMap(([name, text]) => lines(text).map((value) => [name, value])),
    ...[...leaveOut.chosen].map((path) => ["leave_out", path]),
    ["folder", selection.folder],
  ];
}

function showDesign({ design, experiment }) {
  const { pattern, experiment: name } = form.elements;
  if (!name.value && experiment !== name.placeholder && name !== document.activeElement) {
    name.value = proposed = experiment;
  }
  if (edited && pattern.value === edited) return;
  showRoles(document.getElementById("roles"), design, (text) => {
    pattern.value = edited = text;
    renamed();
  });
}

async function renamed() {
  if (isImporting()) return;
  if (previewed === null) return changed();
  stopSending();
  const own = ++asked;
  try {
    const reply = await namedAgain(previewed, fields());
    if (own !== asked) return;
    showNaming(preview, reply, form);
    showDesign(reply);
    showPooling(document.getElementById("roles"), reply.pooled_labels);
    // For the warnings, and the count of runs that are stored already.
    if (checkButton.hidden) send(true);
  } catch (error) {
    if (own === asked) preview.replaceChildren(notice("bad", inPageWords(error.message, form)));
  }
}

function setImporting(importing) {
  form.toggleAttribute("data-importing", importing);
  importButton.disabled = checkButton.disabled = importing || !selection.files.length;
}

function stopSending(text) {
  sending?.abort();
  sending = null;
  endProgress(text);
  setImporting(false);
}

async function send(dryRun) {
  if (!selection.files.length || isImporting()) return;
  stopSending();
  asked += 1;
  const own = new AbortController();
  sending = own;
  setImporting(!dryRun);
  const onProgress = (progress) => own.signal.aborted || showProgress(progress);
  onProgress({ stage: "sending" });
  try {
    const reply = await sendUpload(selection, [...fields(), ["dry_run", dryRun]], onProgress, own.signal);
    if (sending === own) await showReply(reply, dryRun, own.signal.aborted);
  } catch (error) {
    if (sending !== own) return;
    stopSending();
    preview.replaceChildren(notice("bad", inPageWords(error.message, form)));
  }
}

async function showReply(reply, dryRun, wasCancelTooLate) {
  if (reply.status === "cancelled") return stopSending("Cancelled. Nothing was stored.");
  showOutcome(preview, reply, form);
  showDesign(reply);
  leaveOut.show([...reply.runs.map((run) => run.paths[0]), ...reply.errors.map((error) => error.path)]);
  if (reply.status === "previewed" && !form.elements.merge.checked) previewed = reply.id;
  showTableChoice(form, reply);
  // Stays if there is something to read first. Skipped files are not worth that.
  const hasNews = reply.errors.length || reply.warnings.length || wasCancelTooLate;
  if (reply.status === "imported" && !hasNews) await leave(reply.experiment_url);
  stopSending(wasCancelTooLate ? "It was too late to cancel: the import has finished." : "");
  if (dryRun || !reply.runs.length) return;
  // Until the files or the fields change.
  importButton.disabled = true;
  const href = reply.experiment_url;
  if (href) preview.append(element("p", {}, element("a", { href }, "Open the experiment")));
}

function cancel() {
  if (!isImporting()) return stopSending("The preview was cancelled.");
  sending.abort();
  showProgress({ stage: "cancelling" });
}

function changed() {
  if (isImporting()) return;
  stopSending();
  previewed = null;
  asked += 1;
  const { files, bytes } = selection;
  chosen.hidden = !files.length;
  chosen.firstChild.textContent = `${files.length === 1 ? files[0].path : counted(files.length, "file")}, ${sizeText(bytes)}`;
  checkButton.hidden = bytes <= AUTOMATIC_PREVIEW_BYTES;
  if (files.length && checkButton.hidden) send(true);
  else preview.replaceChildren();
}

function forgetProposal() {
  if (form.elements.experiment.value === proposed) form.elements.experiment.value = "";
}

function add(found) {
  if (isImporting()) return;
  selection.add(found);
  forgetProposal();
  changed();
}

onDrop(add);
form.addEventListener("change", ({ target }) => {
  if (NAMING_FIELDS.includes(target.name)) return renamed();
  if (target.type !== "file") return changed();
  add(chosenFiles(target.files));
  target.value = "";
});
// The form's own button is the preview, so that is what Enter in a field does.
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!sending) send(true);
});
importButton.addEventListener("click", () => send(false));
document.getElementById("cancel").addEventListener("click", cancel);
document.getElementById("clear").addEventListener("click", () => {
  if (isImporting()) return;
  selection.clear();
  leaveOut.clear();
  forgetProposal();
  if (form.elements.pattern.value === edited) form.elements.pattern.value = "";
  document.getElementById("roles").hidden = true;
  for (const field of form.querySelectorAll("#table-choice [name]")) field.value = "";
  showTableChoice(form, { tables: [], errors: [] });
  changed();
});
