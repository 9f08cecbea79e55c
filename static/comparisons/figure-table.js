// The server's tables, as apps/comparisons/tables.py describes them.
import { WRITERS } from "../charts/figure-axes.js";
import { element } from "../common/dom.js";
import { exact } from "../common/format.js";

function written(value, style) {
  if (value === null) return style === "text" ? "" : "–";
  return typeof value === "string" ? value : (WRITERS[style] ?? String)(value);
}

export function dataTable({ title, columns, rows }, size = "") {
  const row = (tag, cells) =>
    element(
      "tr",
      {},
      ...cells.map((cell, at) => element(tag, { class: columns[at].style === "text" ? "" : "num" }, cell)),
    );
  const body = element("tbody");
  for (const cells of rows)
    body.append(
      row(
        "td",
        cells.map((cell, at) => written(cell, columns[at].style)),
      ),
    );
  const head = element(
    "thead",
    {},
    row(
      "th",
      columns.map((column) => column.title),
    ),
  );
  const frame = { class: `scroll ${size}`, tabindex: 0, role: "group", "aria-label": title };
  return element("div", frame, element("table", { class: "compact" }, head, body));
}

/** `address` gives the URL of an export by its file name. Without it, as offline, there is no link. */
export function downloads(name, address, title = "") {
  const link = (kind) => element("a", { href: address(`${name}.${kind}`) }, kind.toUpperCase());
  return address
    ? element("span", { class: "downloads unpictured" }, title, ...["csv", "json", "xml"].map(link))
    : "";
}

/** Built when first opened. */
export function foldedTable(title, content, ...links) {
  const node = element("details", {}, element("summary", {}, title));
  node.addEventListener("toggle", () => node.append(...links, dataTable(content(), "tall")), { once: true });
  return node;
}

/** The points of a figure over time, a column for each line. */
export function linesTable({ title, panels }) {
  const lines = panels.flatMap((panel) => panel.traces.map((trace) => ({ ...trace, panel })));
  const rows = new Map();
  lines.forEach(({ columns }, at) => {
    columns.x.forEach((x, row) => {
      if (!rows.has(x))
        rows.set(
          x,
          lines.map(() => ""),
        );
      rows.get(x)[at] = exact(columns.y[row]);
    });
  });
  const titles = [
    panels[0].x.title,
    ...lines.map(({ series, panel }) => [panel.title, series].filter(Boolean).join(" · ")),
  ];
  return {
    title,
    columns: titles.map((title) => ({ title, style: "number" })),
    rows: [...rows].sort(([a], [b]) => a - b).map(([x, cells]) => [exact(x), ...cells]),
  };
}
