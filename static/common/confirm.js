// The one confirmation: the server's account of what an action takes and what it leaves.
import { element } from "./dom.js";

function list(heading, texts, tone) {
  if (!texts.length) return [];
  const items = texts.map((text) => element("li", {}, text));
  return [element("h3", { class: tone }, heading), element("ul", { class: tone }, ...items)];
}

/**
 * Whether the user agrees. Enter and Escape both decline.
 * `button` is the one that was pressed; its data-verb and data-decline name the answers, if its text will not do.
 */
export function confirmed({ question, goes, stays }, button, heading = "What goes") {
  // Of two quick clicks on different buttons, only one is asked about.
  if (document.getElementById("confirm")) return Promise.resolve(false);
  const { verb = button.textContent, decline = "Cancel" } = button.dataset;
  const tone = button.classList.contains("danger") ? "danger" : "primary";
  const dialog = element(
    "dialog",
    {
      id: "confirm",
      role: "alertdialog",
      "aria-labelledby": "confirm-question",
      "aria-describedby": "confirm-effects",
    },
    element("h2", { id: "confirm-question" }, question),
    element(
      "div",
      { id: "confirm-effects", tabindex: 0 },
      ...list(heading, goes, "goes"),
      ...list("What stays", stays, "stays"),
    ),
    element(
      "form",
      { method: "dialog", class: "actions" },
      element("button", { autofocus: "" }, decline),
      element("button", { class: tone, value: "agreed" }, verb),
    ),
  );
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "agreed");
    });
  });
}
