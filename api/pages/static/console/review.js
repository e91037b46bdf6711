// The review list. Only one page of it is in the document, however large the batch.

import { $, badge, count, decimal, el, fillRows, fillTable, hint, percent } from "./shared/dom.js";

const PAGE = 10;
const MOST_CHANGES = 6;
const LONGEST_TEXT = 80;
const byText = new Intl.Collator("en", { numeric: true }).compare;

let decisions = [];
let columns = [];
let rows = [];
let page = 0;
let order = { title: "Score", sign: -1 };

function text(value) {
  const whole = typeof value === "string" ? value : JSON.stringify(value);
  const cut = whole.length > LONGEST_TEXT;
  return el("bdi", cut ? { title: whole.slice(0, 2000) } : {}, cut ? `${whole.slice(0, LONGEST_TEXT)}…` : whole);
}

const chip = (kind, name, joint, value) => el("span", { className: `chip ${kind}` }, text(name), joint, text(value));
const changesOf = (decision) => Object.entries(decision.best_response.changes);

function bestMove(decision) {
  if (decision.best_response.index === decision.index) return hint("Stay as it is");
  const changes = changesOf(decision);
  const chips = changes.slice(0, MOST_CHANGES).map(([name, value]) => chip("move", name, " → ", value));
  const more = changes.length > MOST_CHANGES ? `and ${changes.length - MOST_CHANGES} more, ` : "";
  const target = decisions[decision.best_response.index];
  return [...chips, el("span", { className: "hint target" }, `${more}to pass as `, target.id == null ? `row ${target.index}` : text(target.id))];
}

const eventFields = ({ event }) =>
  Object.entries(event).filter(([, value]) => value !== null).map(([name, value]) => chip("", name, ": ", value));
const numeric = (title, key, format) => ({ title, key, kind: "number", cell: (row) => format(key(row)) });

function columnsFor(sample) {
  return [
    "id" in sample
      ? { title: "Id", key: (row) => String(row.id), cell: (row) => text(row.id) }
      : numeric("Row", (row) => row.index, String),
    "count" in sample && numeric("Repeats", (row) => row.count, count),
    numeric("Score", (row) => row.score, decimal),
    numeric("Chance", (row) => row.inspection_probability, percent),
    { title: "Draw", key: (row) => +row.inspect, cell: (row) => (row.inspect ? badge("Inspect") : hint("Pass")) },
    "event" in sample && { title: "Event", kind: "prose", cell: eventFields },
    { title: "Attacker's best move", kind: "prose", key: (row) => row.best_response.distance, cell: bestMove },
    numeric("Its payoff", (row) => row.best_response.payoff, decimal),
  ].filter(Boolean);
}

export function showReview(replied) {
  decisions = replied;
  decisions.forEach((decision, index) => (decision.index = index));
  columns = columnsFor(decisions[0]);
  if (!columns.some(({ title }) => title === order.title)) order = { title: "Score", sign: -1 };
  const sorter = (title) => el("button", { type: "button", onclick: () => sortBy(title) }, title);
  const headings = columns.map((column) => ({ ...column, title: column.key ? sorter(column.title) : column.title }));
  fillTable($("review"), headings, decisions.slice(0, 1));
  arrange();
}

function sortBy(title) {
  order = { title, sign: order.title === title ? -order.sign : ["Id", "Row"].includes(title) ? 1 : -1 };
  arrange();
}

function arrange() {
  const leads = (row) => (row.group ?? row.index) === row.index; // A case takes one inspection.
  const listed = $("shown").value === "all" ? decisions : decisions.filter((row) => row.inspect && leads(row));
  const position = columns.findIndex(({ title }) => title === order.title);
  const compare = order.title === "Id" ? byText : (a, b) => a - b;
  const keyed = listed.map((row) => [columns[position].key(row), row]);
  rows = keyed.sort(([a], [b]) => order.sign * compare(a, b)).map(([, row]) => row);
  for (const heading of $("review").tHead.rows[0].cells) {
    heading.ariaSort = heading.cellIndex !== position ? null : order.sign > 0 ? "ascending" : "descending";
  }
  turnTo(0);
}

function turnTo(wanted) {
  const last = Math.max(Math.ceil(rows.length / PAGE) - 1, 0);
  page = Math.min(Math.max(wanted, 0), last);
  const [start, shown] = [page * PAGE, rows.slice(page * PAGE, (page + 1) * PAGE)];
  fillRows($("review"), columns, shown, "This draw inspects nothing.");
  $("range").textContent = rows.length ? `${count(start + 1)}–${count(start + shown.length)} of ${count(rows.length)}` : "";
  // Not `disabled`, which would drop the keyboard's focus on the last page.
  $("previous").ariaDisabled = page === 0;
  $("next").ariaDisabled = page === last;
}

$("shown").onchange = arrange;
$("previous").onclick = () => turnTo(page - 1);
$("next").onclick = () => turnTo(page + 1);
