// Shows a case's events, one at a time and field by field.

import { button, el, fill, hint } from "./dom.js";
import { asText } from "./format.js";

const isObject = (value) => value?.constructor === Object;

// An event's values as [name, value], with nested fields named by dotted paths.
export const flatten = (event, prefix = "") =>
  Object.entries(event).flatMap(([name, value]) =>
    isObject(value) ? flatten(value, `${prefix}${name}.`) : [[prefix + name, value]],
  );

// The events with a button for each. Values that are not the same in all of them are marked.
export function eventViewer(events, names = events.map((_, index) => String(index + 1))) {
  const texts = events.map(
    (event) => new Map(flatten(event).flatMap(([name, value]) => (value == null ? [] : [[name, asText(value)]]))),
  );
  const fields = el("dl", { className: "fields" });
  const buttons = names.map((name, index) => button(name, () => choose(index)));

  function choose(index) {
    for (const [place, each] of buttons.entries()) each.ariaPressed = place === index;
    const line = ([name, text]) => {
      const differs = texts.some((other) => other.get(name) !== text) ? "differs" : "";
      return [el("dt", { className: differs }, el("bdi", {}, name)), el("dd", { className: `code ${differs}` }, text)];
    };
    fill(fields, [...(texts[index] ?? [])].map(line));
  }

  choose(0);
  const choices = el(
    "div",
    { className: "row wrap", role: "group", ariaLabel: "Events" },
    buttons,
    hint("Shaded fields differ among them."),
  );
  return el("div", { className: "events" }, events.length > 1 && choices, fields);
}

// Moves the viewer inside `box` to its next or previous event.
export function turnEvent(box, step) {
  const buttons = [...box.querySelectorAll(".events [aria-pressed]")];
  const current = buttons.findIndex((each) => each.ariaPressed === "true");
  buttons.at((current + step) % buttons.length)?.click();
}
