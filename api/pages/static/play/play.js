// The server holds the game. This page keeps only its id and token, and draws whatever it is sent.

const STAGES = ["welcome", "playing", "questionnaire", "finished"];
const SAVED = `spotcheck-game:${location.pathname}`;
const $ = (id) => document.getElementById(id);

let ticket = JSON.parse(localStorage.getItem(SAVED));
let game = null;
let deadline = 0;
let busy = false;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function call(method, path, body) {
  const reply = await fetch(`v1/games${path}`, {
    method,
    headers: { "Content-Type": "application/json", "X-Game-Token": ticket?.token ?? "" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(20_000),
  });
  const content = await reply.json();
  if (!reply.ok) throw Object.assign(new Error(content.detail), { status: reply.status });
  return content;
}

// One call at a time, so that an impatient click cannot play the next trial unseen.
async function act(action) {
  if (busy) return;
  busy = true;
  try {
    await action();
    $("problem").hidden = true;
  } catch (error) {
    $("problem").textContent = error.status
      ? error.message
      : "The server cannot be reached. Nothing is lost: try again in a moment.";
    $("problem").hidden = false;
  } finally {
    busy = false;
  }
}

async function send(method, path, body) {
  try {
    draw(await call(method, `/${ticket.id}${path}`, body));
  } catch (error) {
    if (error.status === 409 && path) await send("GET", ""); // Another tab or the timer was first.
    else if (error.status === 404) await welcome();
    else throw error;
  }
}

async function welcome() {
  // The rules come first: if games are only switched off, this fails and the ticket is kept.
  const { trials, seconds, reward, penalty } = await call("GET", "/rules");
  localStorage.removeItem(SAVED);
  ticket = game = null;
  const minutes = Math.ceil(seconds / 60);
  $("rules").textContent =
    `You have ${trials} trials and ${minutes} minute${minutes === 1 ? "" : "s"}. ` +
    `A success earns ${reward} points and a failure costs ${penalty}.`;
  $("player").textContent = "";
  $("start").reset();
  show("welcome");
}

function show(stage) {
  const isNew = $(stage).hidden;
  for (const name of STAGES) $(name).hidden = name !== stage;
  if (isNew) $(stage).querySelector("h1").focus();
}

function draw(next) {
  game = next;
  $("player").textContent = game.code_name;
  ({ playing: drawTrial, questionnaire: drawQuestions, finished: drawEnd })[game.stage]();
  show(game.stage);
}

const signed = (number) => String(number).replace("-", "−");
const spoken = ([a, b, c]) => `A\u00a0${a}, B\u00a0${b}, C\u00a0${c}`;
const outcome = ({ success }) => (success ? "succeeded" : "failed");
const feedback = (past) => `Attack ${past.trial} ${outcome(past)}: ${spoken(past.attack)}.`;

function drawTrial() {
  $("trial").textContent = `${game.trial} of ${game.trials}`;
  $("points").textContent = signed(game.points);
  Object.assign($("progress"), { max: game.trials, value: game.history.length });
  deadline = performance.now() + 1000 * game.seconds_left;
  drawClock();

  game.attacks.forEach((numbers, choice) => {
    // The buttons stay, so that the keyboard keeps its place.
    const button = $("attacks").children[choice] ?? addAttackButton(choice);
    button.ariaLabel = `Attack with ${spoken(numbers)}`;
    button.replaceChildren(element("kbd", {}, choice + 1), ...numbers.map(gauge));
  });
  const last = game.history.at(-1);
  $("feedback").textContent = last ? feedback(last) : "The result of each attack appears here.";
  $("feedback").className = last ? outcome(last) : "";
  drawHistory();
}

function addAttackButton(choice) {
  const onclick = (event) => event.detail <= 1 && attack(choice); // not the second half of a double click
  return $("attacks").appendChild(element("button", { className: "attack", onclick }));
}

function gauge(number) {
  const made = element("span", { className: "gauge" }, number);
  made.style.setProperty("--fill", `${number}%`);
  return made;
}

function drawHistory() {
  const shown = game.history.filter((past) => past.success || !$("only-successes").checked).reverse();
  const row = (past) => {
    const cells = [past.trial, ...past.attack, past.success ? "✓ Succeeded" : "✕ Failed"];
    return element("tr", { className: outcome(past) }, ...cells.map((cell) => element("td", {}, cell)));
  };
  $("history").replaceChildren(...shown.map(row));
  $("no-history").hidden = shown.length > 0;
}

function drawClock() {
  const seconds = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
  $("clock").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  $("clock").classList.toggle("urgent", seconds <= 60);
  return seconds;
}

function drawQuestions() {
  const last = game.history.at(-1);
  $("last-feedback").textContent = last ? feedback(last) : "";
  const field = ({ name, text, choices }) => {
    if (!choices.length) {
      return element("label", {}, text, element("textarea", { name, rows: 3, maxLength: 2000 }));
    }
    const option = (value) => element("label", {}, element("input", { type: "radio", name, value }), value);
    return element("fieldset", {}, element("legend", {}, text), ...choices.map(option));
  };
  $("questions").replaceChildren(...game.questions.map(field));
}

function drawEnd() {
  $("final-attacks").textContent = game.history.length;
  $("final-successes").textContent = game.history.filter((past) => past.success).length;
  $("final-points").textContent = signed(game.points);
  $("debrief").textContent = game.debrief;
}

function attack(choice) {
  act(() => send("POST", "/attacks", { trial: game.trial, choice }));
}

$("start").onsubmit = (event) => {
  event.preventDefault();
  act(async () => {
    const made = await call("POST", "", { code_name: $("code-name").value });
    ticket = { id: made.id, token: made.token };
    localStorage.setItem(SAVED, JSON.stringify(ticket));
    draw(made);
  });
};

$("answers").onsubmit = (event) => {
  event.preventDefault();
  act(() => send("PUT", "/answers", Object.fromEntries(new FormData($("answers")))));
};

$("end").onclick = () => confirm("End the game now? You cannot go back to it.") && act(() => send("POST", "/end"));
$("next-player").onclick = () => act(welcome);
$("only-successes").onchange = drawHistory;

document.onkeydown = (event) => {
  const isPlain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
  if (game?.stage === "playing" && isPlain && /^[1-5]$/.test(event.key)) attack(event.key - 1);
};

// A sleeping computer's clock stops, and the server's does not.
document.onvisibilitychange = () => !document.hidden && game?.stage === "playing" && act(() => send("GET", ""));

setInterval(() => game?.stage === "playing" && drawClock() === 0 && act(() => send("GET", "")), 500);

act(() => (ticket ? send("GET", "") : welcome()));
