// The analyst's round: taking cases, verdicts and undo.
//
// The browser remembers the ids of the cases in hand, the drafts of notes and the last verdicts, but no events.

import { ask } from "./shared/api.js";
import { plural } from "./shared/format.js";
import { attempt, changed, queuePath, state, timeOf, update } from "./state.js";

const TAKE_BACK = "none";
const UNDO_STEPS = 8;

const storageKey = (name) => `spotcheck-queue:${location.pathname}:${name}`;
const NOTHING = { hand: {}, notes: {}, judged: [], taking: null }; // `hand` maps an id to when it was handed out.
const saved = (name) => ({ ...NOTHING, ...JSON.parse(localStorage.getItem(storageKey(name))) });

// What is saved is read afresh for each change, since other tabs share it.
function save(name, change) {
  const record = structuredClone(saved(name));
  change(record);
  localStorage.setItem(storageKey(name), JSON.stringify(record));
}

export const draftOf = (id) => saved(state.name).notes[id];
export const saveDraft = (id, text) => save(state.name, ({ notes }) => Object.assign(notes, { [id]: text }));

// Whether the lease has ended, so that the case is open again or with another analyst.
export const isLapsed = (held) =>
  held.state !== "in_review" || held.handed_out !== saved(state.name).hand[held.case_id];

export const fetchCase = (name, id) => ask({ path: queuePath(name, `/cases/${encodeURIComponent(id)}`) });

// Shows what is saved, given cases that are newer than those in the state.
function show(name, fresh = [], wanted = state.current) {
  if (name !== state.name) return;
  const known = new Map([...state.hand, ...fresh].map((each) => [each.case_id, each]));
  const { hand: ids, judged } = saved(name);
  const hand = Object.keys(ids).flatMap((id) => known.get(id) ?? []);
  update({ hand, judged, current: (hand.find(({ case_id }) => case_id === wanted) ?? hand[0])?.case_id ?? null });
}

function release(record, id) {
  delete record.hand[id];
  delete record.notes[id];
}

// Changes are made one at a time and in order, so that an undo follows the verdict that it is meant for.
let turn = Promise.resolve();

function inTurn(action) {
  const { queue } = state;
  const mine = turn.then(() => queue && action(queue));
  turn = mine.catch(() => {});
  return mine;
}

// Fetches the cases in hand again, and lets go of those that are gone or that someone else has judged.
export const refreshHand = () =>
  inTurn(async (queue) => {
    const { name } = queue;
    const ids = Object.keys(saved(name).hand);
    const orGone = (error) => (error.status === 404 ? null : Promise.reject(error));
    const cases = await Promise.all(ids.map((id) => fetchCase(name, id).catch(orGone)));
    const ended = ids.filter((id, index) => (cases[index]?.state ?? "closed") === "closed" && id in saved(name).hand);
    for (const id of ended) save(name, (record) => release(record, id));
    if (ended.length)
      update({ message: { text: `${plural(ended.length, "case")} in your hand had been closed elsewhere.` } });
    show(name, cases.filter(Boolean));
    if (saved(name).taking) await takeFrom(queue);
  });

// The request is saved first. If its reply is lost, the same key gets the same case, and none is left leased to nobody.
async function takeFrom(queue) {
  const { name } = queue;
  const taking = saved(name).taking ?? {
    key: crypto.getRandomValues(new Uint32Array(4)).join("-"),
    query: timeOf(queue),
  };
  const remember = (value) => save(name, (record) => Object.assign(record, { taking: value }));
  remember(taking);
  const call = { path: queuePath(name, "/reviews"), query: taking.query, headers: { "Idempotency-Key": taking.key } };
  const { reviews } = await ask({ ...call, json: { count: 1 } }).catch((error) => {
    if (error.status < 500) remember(null);
    throw error;
  });
  for (const { case_id, handed_out } of reviews)
    save(name, ({ hand }) => Object.assign(hand, { [case_id]: handed_out }));
  remember(null);
  show(name, reviews, reviews[0]?.case_id);
  changed(reviews.length ? { warnings: [] } : { message: { text: "No case is waiting." } });
}

let isTaking = false;

export async function take() {
  if (isTaking) return;
  isTaking = true;
  await attempt(() => inTurn(takeFrom));
  isTaking = false;
}

// A verdict without a note keeps the old note, so one is cleared by taking the verdict back first.
function post(queue, case_id, verdict, note, oldNote) {
  const clearing = verdict && oldNote && !note ? [{ case_id, verdict: TAKE_BACK }] : [];
  const json = [...clearing, { case_id, verdict: verdict ?? TAKE_BACK, note: note || null }];
  return ask({ path: queuePath(queue.name, "/verdicts"), query: timeOf(queue), json });
}

const judging = new Set();

// Resolves to whether the verdict was stored.
export async function judge({ case_id: id, kind }, verdict, note) {
  if (judging.has(id)) return false;
  judging.add(id);
  await attempt(() =>
    inTurn(async (queue) => {
      const before = await fetchCase(queue.name, id); // A colleague may have judged it since it was shown.
      await post(queue, id, verdict, note, before.note);
      save(queue.name, (record) => {
        const step = {
          id,
          kind,
          verdict,
          note,
          wasHeld: id in record.hand,
          before: { verdict: before.verdict, note: before.note },
        };
        record.judged = [step, ...record.judged].slice(0, UNDO_STEPS);
        release(record, id);
      });
      show(queue.name);
      const replaced = before.verdict && before.verdict !== verdict ? `, in place of ${before.verdict}` : "";
      changed({ opened: null, message: { text: `Marked ${verdict}${replaced}.`, undo: true } });
    }),
  );
  judging.delete(id);
  return !state.error;
}

export const undo = () =>
  attempt(() =>
    inTurn(async (queue) => {
      const { name } = queue;
      const [last] = saved(name).judged;
      if (!last) return update({ message: { text: "There is no verdict to undo." } });
      const now = await fetchCase(name, last.id).catch((error) => (error.status === 404 ? {} : Promise.reject(error)));
      const isMine = now.verdict === last.verdict;
      if (isMine) await post(queue, last.id, last.before.verdict, last.before.note, now.note);
      const back = isMine && last.wasHeld && !last.before.verdict ? [await fetchCase(name, last.id)] : [];
      save(name, (record) => {
        record.judged.shift();
        if (!back.length) return;
        record.hand[last.id] = back[0].handed_out;
        record.notes[last.id] = last.note;
      });
      show(name, back, back[0]?.case_id);
      const text = isMine
        ? `Took back the verdict ${last.verdict}.`
        : "That case has changed since, so it was left as it is.";
      changed({ message: { text } });
    }),
  );
