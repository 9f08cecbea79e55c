import { element, table } from "../common/dom.js";
import { rememberView, viewValue } from "../common/view-url.js";
import { inUnit } from "./units.js";

// The URL lists the names with commas, and a table's name may hold one.
const escaped = (name) => name.replace(/[%,]/g, (sign) => (sign === "," ? "%2c" : "%25"));
const unescaped = (name) => name.replace(/%2c|%25/g, decodeURIComponent);

/** Every metric with its present value, and a tick that gives it a chart. */
export class MetricBrowser {
  constructor(onPick) {
    this.picked = new Set(viewValue("metrics")?.split(",").map(unescaped));
    this.holder = document.getElementById("metrics");
    this.search = document.getElementById("metric-search");
    this.search.addEventListener("input", () => this.filter());
    this.holder.addEventListener("change", ({ target }) => {
      this.picked[target.checked ? "add" : "delete"](target.value);
      rememberView({ metrics: [...this.picked].map(escaped).join(",") || null });
      onPick();
    });
  }

  show(catalogue) {
    const names = [...catalogue.byName.keys()];
    if (this.names?.join("\n") !== names.join("\n")) this.list(names, catalogue);
    for (const [at, row] of [...this.holder.querySelectorAll("tbody tr")].entries()) {
      const parts = catalogue.parts(names[at]);
      const written = parts.map(
        ({ owner, present, unit }) => (owner ? `${owner}: ` : "") + inUnit(present, unit),
      );
      const text = written.join(" · ");
      if (row.lastChild.textContent !== text) row.lastChild.textContent = text;
    }
  }

  list(names, catalogue) {
    this.names = names;
    const rows = names.map((name) => {
      const box = element("input", { type: "checkbox", value: name });
      box.checked = this.picked.has(name);
      return [element("label", {}, box, catalogue.byName.get(name)[0].title), element("code", {}, name), ""];
    });
    this.holder.replaceChildren(table(["Tick to chart", "Name", "Now"], rows, 2));
    this.filter();
  }

  filter() {
    const words = this.search.value.toLowerCase().split(/\s+/);
    for (const row of this.holder.querySelectorAll("tbody tr")) {
      const text = `${row.cells[0].textContent} ${row.cells[1].textContent}`.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  }
}
