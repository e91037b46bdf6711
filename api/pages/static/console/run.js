// Turns the current request into results, step by step, and says what is happening meanwhile.

import { ask, curlLine, send } from "./shared/api.js";
import { drawComparison, drawFrontier, drawPolicy, drawSensitivity } from "./charts.js";
import { $, el } from "./shared/dom.js";
import { showValues } from "./form.js";
import { showReview } from "./review.js";
import { showSummary, showWarnings, withCode } from "./summary.js";

const STEPS = {
  decision: "Solving",
  comparison: "Comparing with the baselines",
  frontier: "Trying other budgets",
  sensitivity: "Trying other attackers",
};

let latest = null; // { calls, replies, headers, pending }
let lastFrontier = {};

export function showStatus(text, busy = false) {
  $("status").textContent = text;
  $("progress").hidden = !busy;
}

export function showError(error) {
  $("error").hidden = !error;
  $("error").replaceChildren(...withCode(error?.message ?? ""));
  if (error) $("error").scrollIntoView({ block: "nearest" });
  if (error?.status === 401) $("key").focus();
}

export function clearResults() {
  latest = null;
  $("results").hidden = true;
  showStatus("");
}

export function run(calls) {
  // The key makes the download repeat the draw that is on the screen.
  const headers = { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
  latest = { calls, headers, replies: {}, pending: new Set(Object.keys(STEPS)) };
  showError(null);
  showProgress();
  showCurl();
  quickSteps(latest);
}

// The service finishes a solve even if nobody waits for it. So a lane makes one call at a time, and then goes on
// with the newest request. There are two, so that a slow frontier does not hold up the next decision.
function lane(steps, then) {
  let turn = Promise.resolve();
  const take = async (request) => {
    try {
      for (const [name, show] of Object.entries(steps)) {
        if (request !== latest) return;
        request.replies[name] = await replyTo(name, request);
        if (request !== latest) return;
        await show(request.replies, request.calls);
        request.pending.delete(name);
        if (request === latest) showProgress();
      }
      then?.(request);
    } catch (error) {
      if (request === latest) fail(error);
    }
  };
  return (request) => (turn = turn.then(() => take(request)));
}

const slowSteps = lane({
  frontier: ({ frontier, comparison: { summary } }) => {
    const { budget_fraction, budget_total } = frontier.points.at(-1);
    return drawFrontier(frontier, (summary.budget_total * budget_fraction) / budget_total);
  },
  sensitivity: showSensitivity,
});

const quickSteps = lane(
  {
    decision: ({ decision }) => {
      $("welcome").hidden = true;
      $("results").hidden = false;
      showValues(decision.summary.evasion_cost);
      showReview(decision.decisions);
      return drawPolicy(decision.decisions);
    },
    comparison: ({ comparison, decision }) => {
      showSummary(comparison, decision.summary.inspected);
      return drawComparison(comparison);
    },
  },
  slowSteps,
);

async function replyTo(name, { calls, headers }) {
  const call = calls[name];
  if (name !== "frontier") return ask(call, name === "decision" ? headers : {});
  const query = JSON.stringify(call.query); // It does not change with the budget.
  if (lastFrontier.file !== call.file || lastFrontier.query !== query) {
    lastFrontier = { file: call.file, query, reply: await ask(call) };
  }
  return lastFrontier.reply;
}

function showSensitivity({ sensitivity }, calls) {
  return sensitivity && drawSensitivity(sensitivity, $("assumption").value, Number(calls.sensitivity.query.adaptive_share));
}

function showProgress(failed = false) {
  for (const card of document.querySelectorAll("[data-step]")) {
    const waiting = latest.pending.has(card.dataset.step);
    card.ariaBusy = waiting && !failed;
    card.classList.toggle("failed", waiting && failed);
  }
  const [step] = latest.pending;
  const { length } = Object.keys(STEPS);
  if (failed) showStatus("Stopped");
  else if (step) showStatus(`${STEPS[step]} (${length - latest.pending.size + 1} of ${length})`, true);
  else showStatus("Up to date");
  if (latest.replies.decision) showWarnings(Object.values(latest.replies).flatMap((reply) => reply.warnings));
}

function fail(error) {
  showProgress(true);
  $("results").hidden = !latest.replies.decision; // They would be those of another request.
  showError(error);
}

function showCurl() {
  $("curl").textContent = curlLine(latest.calls[$("call").value]);
  $("copy").textContent = "Copy";
}

async function download() {
  const { calls, headers, replies } = latest;
  const reply = await send(calls.decision, { ...headers, Accept: "text/csv" });
  const href = URL.createObjectURL(await reply.blob());
  el("a", { href, download: "decisions.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  if (replies.decision?.summary.status === "time_limit") {
    throw new Error("Time ran out on this solve, so the download was solved again and its draw may differ. Raise `time_limit`.");
  }
}

async function copy() {
  getSelection().selectAllChildren($("curl")); // The clipboard is closed to pages that come over plain HTTP.
  const copied = await navigator.clipboard?.writeText($("curl").textContent).then(() => true, () => false);
  $("copy").textContent = copied ? "Copied" : "Selected";
}

$("call").onchange = showCurl;
$("copy").onclick = copy;
$("download").onclick = () => download().catch(showError);
$("assumption").onchange = () => showSensitivity(latest.replies, latest.calls);
