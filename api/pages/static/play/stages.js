// Draws the stages of a game, as the server describes them.

import { $, el, fill } from "./shared/dom.js";
import { plural } from "./shared/format.js";

const STAGES = ["welcome", "playing", "questionnaire", "finished"];

function show(stage) {
  const isNew = $(stage).hidden;
  for (const name of STAGES) $(name).hidden = name !== stage;
  if (isNew) $(stage).querySelector("h1").focus();
}

// Nothing of the last player stays on the page.
export function drawWelcome({ trials, seconds, reward, penalty }) {
  $("rules").textContent =
    `You have ${plural(trials, "trial")} and ${plural(Math.ceil(seconds / 60), "minute")}. ` +
    `A success earns ${reward} points and a failure costs ${penalty}.`;
  for (const id of ["player", "history", "questions"]) $(id).replaceChildren();
  $("start").reset();
  $("only-successes").checked = false;
  show("welcome");
}

// `notes` is what only the browser knows: the `draft` of the answers, and whether the player `stopped` or was `refused`.
export function drawGame(game, notes) {
  $("player").textContent = game.code_name;
  ({ playing: drawTrial, questionnaire: drawQuestions, finished: drawEnd })[game.stage](game, notes);
  show(game.stage);
}

const signed = (number) => String(number).replace("-", "−");
const spoken = ([a, b, c]) => `A\u00a0${a}, B\u00a0${b}, C\u00a0${c}`;
const unseen = (text) => el("span", { className: "visually-hidden" }, text);
const outcome = ({ success }) => (success ? "succeeded" : "failed");
const feedback = (past) => `Attack ${past.trial} ${outcome(past)}: ${spoken(past.attack)}.`;

function drawTrial(game) {
  $("trial").textContent = `${game.trial} of ${game.trials}`;
  $("points").textContent = signed(game.points);
  Object.assign($("progress"), { max: game.trials, value: game.history.length });

  for (const [choice, numbers] of game.attacks.entries()) {
    // The buttons stay, so that the keyboard keeps its place.
    const button =
      $("attacks").children[choice] ??
      $("attacks").appendChild(el("button", { type: "button", className: "attack", value: choice }));
    fill(
      button,
      el("kbd", {}, choice + 1),
      unseen(" Attack with"),
      numbers.map((number, place) => [unseen(` ${"ABC"[place]} `), gauge(number)]),
    );
  }
  const last = game.history.at(-1);
  $("feedback").textContent = last ? feedback(last) : "The result of each attack appears here.";
  $("feedback").className = last ? outcome(last) : "";
  drawHistory(game);
}

function gauge(number) {
  const made = el("span", { className: "gauge" }, number);
  made.style.setProperty("--fill", `${number}%`);
  return made;
}

export function drawHistory(game) {
  const shown = game.history.filter((past) => past.success || !$("only-successes").checked).reverse();
  const row = (past) => {
    const cells = [past.trial, ...past.attack, past.success ? "✓ Succeeded" : "✕ Failed"];
    return el("tr", { className: outcome(past) }, ...cells.map((cell) => el("td", {}, cell)));
  };
  $("history").replaceChildren(...shown.map(row));
  $("no-history").hidden = shown.length > 0;
}

export function drawClock(seconds) {
  $("clock").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  $("clock").classList.toggle("urgent", seconds <= 60);
}

function drawQuestions(game, { draft = {}, stopped }) {
  const last = game.history.at(-1);
  const ranOut = game.history.length < game.trials && !stopped;
  const ending = `Time ran out after ${game.history.length} of the ${game.trials} trials.`;
  $("ending").textContent = ranOut ? ending : last ? feedback(last) : "";
  const field = ({ name, text, choices }) => {
    if (!choices.length) {
      return el("label", {}, text, el("textarea", { name, rows: 3, maxLength: 2000, value: draft[name] ?? "" }));
    }
    const option = (value) =>
      el("label", {}, el("input", { type: "radio", name, value, checked: draft[name] === value }), value);
    return el("fieldset", {}, el("legend", {}, text), ...choices.map(option));
  };
  $("questions").replaceChildren(...game.questions.map(field));
}

function drawEnd(game, { refused }) {
  $("farewell").textContent = refused ? "This game was already finished" : "Thank you for playing";
  $("final-attacks").textContent = game.history.length;
  $("final-successes").textContent = game.history.filter((past) => past.success).length;
  $("final-points").textContent = signed(game.points);
  $("debrief").textContent = game.debrief;
}
