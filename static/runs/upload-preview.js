// What an upload holds: counts by variant, workload and concurrency, its problems, and a table's columns.
import { element, notice, table } from "../common/dom.js";
import { counted } from "../common/format.js";

const MOST_NOTICES = 20;

function countsTable({ cells, holes }) {
  const concurrencies = [...new Set(cells.map((cell) => cell.concurrency))].sort((a, b) => a - b);
  const rows = new Map();
  for (const cell of [...cells, ...holes]) {
    const key = JSON.stringify([cell.variant, cell.workload]);
    if (!rows.has(key))
      rows.set(key, [cell.variant, cell.workload ?? "not stated", ...concurrencies.map(() => "")]);
    const count = cell.incomplete ? `${cell.runs} (${cell.incomplete} incomplete)` : String(cell.runs);
    rows.get(key)[2 + concurrencies.indexOf(cell.concurrency)] = cell.runs
      ? count
      : element("span", { class: "flag warning" }, "missing");
  }
  const headings = [
    "Variant",
    "Workload",
    ...concurrencies.map((concurrency) => String(concurrency ?? "not stated")),
  ];
  const counts = table(headings, rows.values(), 2);
  counts.createCaption().append(element("span", { class: "hint" }, "Runs at each concurrency"));
  return element("div", { class: "scroll tall", tabindex: 0, id: "coverage" }, counts);
}

function notices(tone, texts) {
  const distinct = [...new Set(texts)];
  const more = distinct.length - MOST_NOTICES;
  return [...distinct.slice(0, MOST_NOTICES), ...(more > 0 ? [`And ${more} more.`] : [])].map((text) =>
    notice(tone, text),
  );
}

function title({ status, runs, added }) {
  if (!runs.length) return "Nothing could be read";
  const stored = runs.length > added ? `, ${runs.length - added} already stored` : "";
  return `${counted(added, "new run")} ${status === "previewed" ? "to import" : "imported"}${stored}`;
}

export function showOutcome(holder, reply) {
  holder.replaceChildren(
    element("h2", {}, title(reply)),
    ...(reply.runs.length ? [countsTable(reply.coverage)] : []),
    ...notices(
      "bad",
      reply.errors.map((error) => error.detail),
    ),
    ...notices("warning", reply.warnings),
    ...notices(
      "warning",
      reply.runs.flatMap((run) => run.warnings.map((warning) => `${run.paths[0]}: ${warning}`)),
    ),
  );
}

/** Shows the table that most needs a choice, and offers its columns. */
export function showTableChoice(form, { tables, errors }) {
  const section = document.getElementById("table-choice");
  const shown = tables.find(({ path }) => errors.some((error) => error.path === path)) ?? tables[0];
  section.hidden = !shown;
  for (const field of form.querySelectorAll("[name]")) {
    field.setAttribute(
      "aria-invalid",
      errors.some((error) => error.field === field.name),
    );
  }
  if (!shown) return;
  section.querySelector("h2").textContent = `The columns of ${shown.path}`;
  document.getElementById("table-rows").replaceChildren(table(shown.columns, shown.rows));
  const options = () => shown.columns.map((column) => new Option(column, column));
  document.getElementById("columns").replaceChildren(...options());
  for (const field of section.querySelectorAll("[name]")) {
    const { name, value } = field;
    const automatic = shown.chosen[name] && !value ? `automatic: ${shown.chosen[name]}` : "automatic";
    if ("columns" in field.dataset) field.replaceChildren(field.options[0], ...options());
    if (field.options) field.options[0].text = automatic;
    else field.placeholder = automatic;
    field.value = value;
  }
}
