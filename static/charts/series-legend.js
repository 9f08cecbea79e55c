import { element } from "../common/dom.js";
import { colourOf } from "./figure-axes.js";
import { dash, lineSample } from "./style.js";

/** A click hides or shows a series. A double or Shift click shows it alone, and then all again. */
export function seriesLegend(keys, asLines, hidden, onChange) {
  let beforeClicks = new Set(hidden);
  const solo = (name, before) => {
    const others = keys.map((key) => key.name).filter((other) => other !== name);
    const wasAlone = !before.has(name) && others.every((other) => before.has(other));
    hidden.clear();
    for (const other of wasAlone ? [] : others) hidden.add(other);
  };
  const show = () =>
    buttons.forEach((button, at) => void button.setAttribute("aria-pressed", !hidden.has(keys[at].name)));
  const buttons = keys.map((key) => {
    const sample = lineSample({ colourName: colourOf(key), borderDash: asLines ? dash(key.dash) : null });
    if (!asLines) sample.style.opacity = 1 / (1 + key.dash);
    const button = element(
      "button",
      { type: "button", title: "Click to hide. Double-click or Shift-click to show it alone." },
      sample,
      key.name,
    );
    button.addEventListener("click", (event) => {
      if (event.detail < 2) beforeClicks = new Set(hidden);
      if (event.shiftKey || event.detail === 2) solo(key.name, beforeClicks);
      else if (!hidden.delete(key.name)) hidden.add(key.name);
      show();
      onChange();
    });
    return button;
  });
  show();
  return buttons;
}
