// The Backlog and Past cases tabs. The service searches and pages, so only one page is ever in the browser.

import { keyWords, statusBadge } from "./case.js";
import { send } from "./shared/api.js";
import { $, button, el, fill, fillTable, hint, onPage, showPager } from "./shared/dom.js";
import { count, duration, moment, percent, shorten } from "./shared/format.js";
import { saveFile } from "./shared/frame.js";
import { attempt, latestOnly, queuePath, secondsSince, state, update, watch } from "./state.js";

const PAGE = 25;
const MOST_SAVED = 10_000;
const TYPING_MS = 200;

const FILTERS = {
  backlog: { Open: { state: "open" }, "In review": { state: "in_review" } },
  past: {
    "All past cases": { state: "closed,expired" },
    "With a verdict": { state: "closed" },
    Malicious: { verdict: "malicious" },
    Benign: { verdict: "benign" },
    Unsure: { verdict: "unsure" },
    "Expired unseen": { state: "expired" },
  },
};

function summary(each) {
  const open = button(el("bdi", {}, each.kind), () => update({ opened: each }), "link");
  const detail = [shorten(keyWords(each).slice(1).join(" · "), 160), each.note && `“${shorten(each.note, 160)}”`];
  return [Object.assign(open, { value: each.case_id }), hint(el("bdi", {}, detail.filter(Boolean).join(" · ")))];
}

const figure = (title, cell) => ({ title, cell, kind: "number" });
const SHARED = [
  { title: "Case", kind: "prose", cell: summary },
  figure("Score", ({ score }) => percent(score)),
  figure("Events", (each) => count(each.count)),
];
const COLUMNS = {
  backlog: [
    ...SHARED,
    figure("Age", ({ first_seen }) => duration(Math.max(secondsSince(first_seen), 0))),
    figure("Time left", ({ expires, lease_ends }) =>
      (expires ?? lease_ends) ? duration(secondsSince(expires ?? lease_ends)) : "–",
    ),
  ],
  past: [
    ...SHARED,
    figure("First seen", ({ first_seen }) => moment(first_seen)),
    { title: "Outcome", cell: statusBadge },
  ],
};

const fetchPage = latestOnly();
let starts = [null]; // the `before` of each page up to the one that is shown
let next = null;
let typing;

const isListing = () => state.queue !== null && state.view in FILTERS;
const filters = () => ({ ...FILTERS[state.view][$("filter").value], search: $("search").value.trim() });
const rowButtons = () => [...$("cases").querySelectorAll("button")];

async function load(wanted = starts) {
  if (!isListing()) return;
  const { name, view } = state;
  const query = { ...filters(), before: wanted.at(-1), limit: PAGE };
  $("cases").ariaBusy = true;
  const page = await fetchPage({ path: queuePath(name, "/cases"), query }).finally(() =>
    $("cases").removeAttribute("aria-busy"),
  );
  if (name !== state.name || view !== state.view) return;
  if (!page.cases.length && wanted.length > 1) return load(wanted.slice(0, -1));
  [starts, next] = [wanted, page.next];

  const focused = rowButtons().indexOf(document.activeElement);
  fillTable($("cases"), COLUMNS[view], page.cases, query.search ? "No case has that text." : "There are none.");
  if (focused >= 0)
    rowButtons()
      .at(Math.min(focused, page.cases.length - 1))
      ?.focus();
  const start = (starts.length - 1) * PAGE;
  const known = query.search ? null : state.queue.backlog[query.state];
  showPager(start, page.cases.length, next ? known : start + page.cases.length, next !== null);
}

const restart = () => attempt(() => load([null]));

export function moveInList(step) {
  const buttons = rowButtons();
  buttons[Math.max(buttons.indexOf(document.activeElement) + step, 0)]?.focus();
}

async function download() {
  const query = { ...filters(), limit: MOST_SAVED };
  const reply = await send({ path: queuePath(state.name, "/cases"), query, headers: { Accept: "text/csv" } });
  saveFile(`${state.name}-cases.csv`, await reply.blob());
  if (reply.headers.has("Link")) update({ message: { text: `The file holds the newest ${count(MOST_SAVED)} cases.` } });
}

export function watchLists() {
  watch(
    ({ name }) => [name],
    () => $("filters").reset(),
  );
  watch(
    ({ name, view }) => [name, view],
    (_, view) => {
      starts = [null];
      fill(
        $("filter"),
        Object.keys(FILTERS[view] ?? {}).map((text) => new Option(text)),
      );
      fill($("cases"));
      showPager(0, 0, 0);
    },
  );
  watch(
    ({ name, view, changes }) => [name, view, changes, isListing()],
    () => load().catch((error) => update({ error })),
  );

  onPage(async (step) => {
    await attempt(() => load(step > 0 ? [...starts, next] : starts.slice(0, -1)));
    scrollTo(0, 0);
  });
  $("filter").onchange = restart;
  $("search").oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(restart, TYPING_MS);
  };
  $("filters").onsubmit = async (event) => {
    event.preventDefault();
    clearTimeout(typing);
    await restart();
    moveInList(1);
  };
  $("download").onclick = () => attempt(download);
}
