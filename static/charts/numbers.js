import { element, table } from "../common/dom.js";

/** A chart's numbers as a table that is built when opened. `content` returns its headings and rows. */
export function numbersTable(content) {
  const holder = element("div", { class: "scroll tall", tabindex: 0 });
  const node = element("details", {}, element("summary", {}, "The numbers"), holder);
  const refresh = () => node.open && holder.replaceChildren(table(...content()));
  node.addEventListener("toggle", refresh);
  return { node, refresh };
}
