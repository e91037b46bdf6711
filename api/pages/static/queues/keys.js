// The keyboard's shortcuts. They rest while a text is being typed.

import { take, undo } from "./hand.js";
import { moveInList } from "./lists.js";
import { moveInHand } from "./review.js";
import { $ } from "./shared/dom.js";
import { turnEvent } from "./shared/events.js";
import { state } from "./state.js";

const MAY_REPEAT = ["j", "k"];
const PROSE_MS = 600;

let proseUntil = 0;

const goTo = (view) => document.querySelector(`[data-view="${view}"]`).click();

function caseKeys(box) {
  const control = (key) => box.querySelector(`[aria-keyshortcuts="${key}"]`);
  const verdicts = ["m", "b", "u"].map((key) => [key, () => control(key)?.click()]);
  return { ...Object.fromEntries(verdicts), c: () => control("c")?.focus(), e: () => turnEvent(box, 1) };
}

function pageKeys() {
  const move = state.view === "review" ? moveInHand : moveInList;
  return {
    ...(state.view === "review" && caseKeys($("current"))),
    ...Object.fromEntries([...$("views").children].map((tab, index) => [index + 1, () => tab.click()])),
    j: () => move(1),
    k: () => move(-1),
    z: undo,
    n: () => {
      goTo("review");
      take();
    },
    "/": () => {
      if ($("list").hidden) goTo("past");
      $("search").focus();
    },
  };
}

export function onShortcut(event) {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (!state.queue || $("create").open || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const action = (state.opened ? caseKeys($("opened")) : pageKeys())[key];
  if (event.repeat && key === "enter") event.preventDefault(); // It would click again.
  // Someone who writes a note without having entered its box must not give verdicts with its letters.
  const isProse = /^\p{L}$/u.test(key) && !action;
  if (isProse || event.timeStamp < proseUntil) {
    if (key.length === 1) proseUntil = event.timeStamp + PROSE_MS;
    return;
  }
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || MAY_REPEAT.includes(key)) action();
}
