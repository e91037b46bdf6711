// The queue page's one state, and the calls on the queue that is open.

import { ask } from "./shared/api.js";
import { createStore } from "./shared/store.js";

export const { state, update, watch } = createStore({
  name: null, // of the queue in the address
  view: "directory",
  queue: null, // its options, clock and backlog
  hand: [], // the cases that this analyst has taken
  current: null, // the id of the one on the screen
  judged: [], // this analyst's last verdicts, the newest first
  opened: null, // the case that was opened from a list
  changes: 0, // counts what this page has changed, so that lists know when to load again
  error: null,
  message: null, // { text, undo, stays }
  warnings: [],
});

export const queuePath = (name, rest = "") => `v1/queues/${encodeURIComponent(name)}${rest}`;

// A queue that replays a log has no clock of its own, so the page acts at the last time that it was told.
export const timeOf = (queue) =>
  queue.options.clock === "caller" ? { at: queue.now ?? new Date().toISOString() } : {};

export const secondsSince = (time) => (Date.parse(state.queue.now) - Date.parse(time)) / 1000;

export const changed = (more) => update({ changes: state.changes + 1, ...more });

// Runs something that the user asked for. The last error goes, and its own is shown.
export async function attempt(action) {
  update({ error: null });
  try {
    await action();
  } catch (error) {
    update({ error, message: null });
  }
}

// Makes a function that calls the service, and never resolves if it has been called again meanwhile.
export function latestOnly() {
  let controller;
  return (call) => {
    controller?.abort();
    controller = new AbortController();
    const { signal } = controller;
    return new Promise((resolve, reject) => {
      ask({ ...call, signal }).then(
        (reply) => signal.aborted || resolve(reply),
        (error) => signal.aborted || reject(error),
      );
    });
  };
}
