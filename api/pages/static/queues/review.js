// The Review tab: the case in hand and what stands beside it. Also the dialog for a case that is opened from a list.

import { caseView, facts, keyHint, statusBadge } from "./case.js";
import { fetchCase, isLapsed, judge, take, undo } from "./hand.js";
import { $, button, el, fill, hint } from "./shared/dom.js";
import { asText, count, duration, plural } from "./shared/format.js";
import { attempt, state, update, watch } from "./state.js";

const KEEP_GOING = "spotcheck-keep-going";
const LAPSED = "Your time with this case has run out, so a colleague may have it now. You can still give a verdict.";

const currentCase = () => state.hand.find(({ case_id }) => case_id === state.current);

export const backlogFacts = ({ open, in_review, oldest_seconds }) =>
  facts({ Open: count(open), "In review": count(in_review), Oldest: duration(oldest_seconds) });

export const openCase = (id) => attempt(async () => update({ opened: await fetchCase(state.name, id) }));

export function moveInHand(step) {
  const next = state.hand.at((state.hand.indexOf(currentCase()) + step) % state.hand.length);
  if (next) update({ current: next.case_id });
}

async function judgeAndGoOn(...verdict) {
  if ((await judge(...verdict)) && $("keep-going").checked && !state.hand.length) take();
}

function idleView(open) {
  const [title, advice] = open
    ? [
        `${plural(open, "case")} waiting`,
        "Each is drawn by its score and by chance, so that an attacker cannot know which will be seen.",
      ]
    : ["No case is waiting", "Drop a log on this page, or send alerts to this queue through the API."];
  const start = open > 0 && button(["Take the next case", keyHint("n")], take, "primary large");
  return el("div", { className: "idle stack" }, el("h2", { tabIndex: -1 }, title), el("p", {}, advice), start);
}

function showCurrent() {
  const [held, box] = [currentCase(), $("current")];
  const keepsFocus = box.contains(document.activeElement) || document.activeElement === document.body;
  const wasTyping = document.activeElement.matches("#current textarea") && box.dataset.id === state.current;
  const isNew = box.dataset.id !== String(state.current);
  box.dataset.id = state.current;
  fill(
    box,
    held ? caseView(held, judgeAndGoOn, isLapsed(held) && LAPSED) : state.queue && idleView(state.queue.backlog.open),
  );
  if (state.view !== "review" || state.opened) return;
  if (keepsFocus || (isNew && held)) box.querySelector(wasTyping ? "textarea" : "h2")?.focus({ preventScroll: true });
  if (isNew) scrollTo(0, 0);
}

function showHand(hand, current) {
  const entry = ({ case_id, kind, host }) => {
    const choose = button([el("bdi", {}, kind), host != null && el("bdi", { className: "hint" }, asText(host))], () =>
      update({ current: case_id }),
    );
    return el("li", {}, Object.assign(choose, { ariaCurrent: case_id === current }));
  };
  fill($("hand"), hand.length ? hand.map(entry) : el("li", {}, hint("Nothing yet.")));
}

function showJudged(judged) {
  const entry = (step) =>
    el(
      "li",
      {},
      button([statusBadge(step), el("bdi", {}, step.kind)], () => openCase(step.id)),
    );
  fill($("judged"), judged.map(entry));
  $("history").hidden = !judged.length;
}

function showOpened(opened) {
  fill($("opened-case"), opened && caseView(opened, judge));
  if (!opened) return $("opened").close();
  $("opened").showModal();
  $("opened").querySelector("h2").focus();
}

export function watchReview() {
  // The case is drawn again only when it changes, so that a refresh does not disturb whoever is reading it.
  watch(({ name, current, queue }) => {
    const held = currentCase();
    return [name, current, held ? isLapsed(held) : queue?.backlog.open];
  }, showCurrent);
  watch(
    ({ hand, current }) => [JSON.stringify(hand.map(({ case_id }) => case_id)), current],
    () => showHand(state.hand, state.current),
  );
  watch(
    ({ judged }) => [JSON.stringify(judged)],
    () => showJudged(state.judged),
  );
  watch(
    ({ queue }) => [queue],
    (queue) => fill($("backlog"), queue && backlogFacts(queue.backlog)),
  );
  watch(({ opened }) => [opened], showOpened);

  $("take").onclick = take;
  $("undo").onclick = undo;
  $("opened").onclose = () => $("opened").open || update({ opened: null });
  $("keep-going").checked = localStorage.getItem(KEEP_GOING) === "true";
  $("keep-going").onchange = () => localStorage.setItem(KEEP_GOING, $("keep-going").checked);
}
