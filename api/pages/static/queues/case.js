// One case: what it is, why it was chosen, its events, and the controls for its verdict.

import { draftOf, saveDraft } from "./hand.js";
import { badge, button, el, hint } from "./shared/dom.js";
import { eventViewer } from "./shared/events.js";
import { asText, count, duration, moment, percent, plural, shorten } from "./shared/format.js";
import { secondsSince } from "./state.js";

const LOOK_MS = 400; // Nobody has read a case sooner, so a press in this time was meant for the last one.
const MOST_KEY_FIELDS = 8;
const TONES = { malicious: "bad", benign: "good", unsure: "warn" };
const STATES = { open: "Open", in_review: "In review", expired: "Expired unseen" };
const CHOOSERS = { rule: "Chosen by a rule", policy: "Chosen by the policy", audit: "Random audit" };

const capital = (word) => word[0].toUpperCase() + word.slice(1);

export const statusBadge = ({ verdict, state }) =>
  verdict ? badge(capital(verdict), TONES[verdict]) : badge(STATES[state], state === "in_review" ? "" : "plain");

export const facts = (pairs) =>
  Object.entries(pairs).map(([name, value]) => value && el("div", {}, el("dt", {}, name), el("dd", {}, value)));

export const keyHint = (key) => el("kbd", { ariaHidden: "true" }, key.toUpperCase());

// The key's fields as "name: value".
export const keyWords = ({ key }) =>
  Object.entries(key).flatMap(([name, value]) => (value == null ? [] : `${name}: ${shorten(asText(value), 80)}`));

function eventNames({ events, count }) {
  const last = events.length - 1;
  const middle = (index) => (count === events.length ? `Event ${index + 1}` : `Sample ${index + 1}`);
  return events.map((_, index) => (index === 0 ? "First" : index === last ? "Last" : middle(index)));
}

function verdictBar(shown, give) {
  const ready = performance.now() + LOOK_MS;
  const note = el("textarea", {
    rows: 1,
    maxLength: 10_000,
    ariaLabel: "Note",
    ariaKeyShortcuts: "c",
    placeholder: "Add a note",
    value: draftOf(shown.case_id) ?? shown.note ?? "",
    oninput: () => saveDraft(shown.case_id, note.value),
    onkeydown: (event) => {
      if (event.isComposing || !(event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) return;
      event.preventDefault();
      note.closest(".case").querySelector("h2").focus({ preventScroll: true });
    },
  });
  const buttons = Object.entries(TONES).map(([verdict, tone]) => {
    const press = () => performance.now() >= ready && give(shown, verdict, note.value.trim());
    const made = button([capital(verdict), keyHint(verdict[0])], press, tone);
    return Object.assign(made, { ariaKeyShortcuts: verdict[0], ariaDisabled: true });
  });
  setTimeout(() => {
    for (const each of buttons) each.ariaDisabled = false;
  }, LOOK_MS + 1);
  return el("div", { className: "verdict", role: "group", ariaLabel: "Verdict" }, note, buttons);
}

// `give(case, verdict, note)` is called with the analyst's verdict.
export function caseView(shown, give, caution) {
  const { case_id, kind, count: events, first_seen, last_seen, reasons } = shown;
  const section = (title, content) => el("section", { className: "stack" }, el("h3", {}, title), content);
  const chips = keyWords(shown)
    .slice(0, MOST_KEY_FIELDS)
    .map((words) => el("bdi", { className: "chip" }, words));
  const tags = [statusBadge(shown), shown.chosen_by && badge(CHOOSERS[shown.chosen_by], "plain"), hint(case_id)];
  const figures = facts({
    Score: percent(shown.score),
    "Chance of review": shown.inspection_probability != null && percent(shown.inspection_probability),
    Events: count(events),
    "First seen": moment(first_seen),
    "Last seen": last_seen !== first_seen && moment(last_seen),
    "Expires in": shown.state === "open" && shown.expires && duration(secondsSince(shown.expires)),
    "Held until": shown.lease_ends && moment(shown.lease_ends),
    Judged: shown.judged && moment(shown.judged),
  });
  const kept = shown.events.length < events ? `${shown.events.length} of its ` : "";
  return el(
    "article",
    { className: "case stack" },
    el(
      "header",
      { className: "stack" },
      el("div", { className: "row wrap" }, tags),
      el("h2", { tabIndex: -1 }, el("bdi", {}, kind)),
      el("p", {}, chips),
    ),
    caution && el("p", { className: "notice warning" }, caution),
    el("dl", { className: "facts" }, figures),
    reasons?.length > 0 &&
      section(
        "Why this case",
        el(
          "ul",
          { className: "reasons" },
          reasons.map((reason) => el("li", {}, reason)),
        ),
      ),
    section(kept + plural(events, "event"), eventViewer(shown.events, eventNames(shown))),
    verdictBar(shown, give),
  );
}
