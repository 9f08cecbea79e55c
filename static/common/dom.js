/** An element. Strings among the children become text, never markup. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function notice(tone, text) {
  return element("p", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "note" }, text);
}

/** The columns from `firstNumber` on are aligned as numbers. */
export function table(headings, rows, firstNumber = 0) {
  const row = (tag, cells) =>
    element(
      "tr",
      {},
      ...cells.map((cell, at) => element(tag, at >= firstNumber ? { class: "num" } : {}, cell)),
    );
  const body = element("tbody");
  for (const cells of rows) body.append(row("td", cells));
  return element("table", { class: "compact" }, element("thead", {}, row("th", headings)), body);
}

export function pageData(id) {
  return JSON.parse(document.getElementById(id).textContent);
}
