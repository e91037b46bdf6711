// The controls. They show the options that are in force, and a change to one is a change to the state.

import { fieldOf, labelFields, meaningChoices, settingsOf, sourceChoices, usableModels } from "./choices.js";
import { isReplaced, optionsOf } from "./request.js";
import { currentResults } from "./run.js";
import { $, el, fill } from "./shared/dom.js";
import { count, plural, rough, roundPercent } from "./shared/format.js";
import { state, update } from "./state.js";

const STAKES = [0.5, 1, 2, 5, 10, 20, 50, 100];
const evasionCost = () => Number((10 ** $("evasion").value).toPrecision(2));

// For each element, the control that it belongs to and the settings that it stands for.
const INPUTS = {
  source: ["source", ({ value }) => ({ source: JSON.parse(value) })],
  label: ["label", ({ value }) => ({ label: JSON.parse(value), meaning: undefined })],
  meaning: ["meaning", ({ value }) => ({ meaning: JSON.parse(value) })],
  "id-field": ["id", ({ value }) => ({ id: JSON.parse(value) })],
  budget: ["budget", ({ value }) => ({ budget: { budget_fraction: value / 100 } })],
  "budget-count": ["budget", ({ value }) => value && { budget: { budget_total: Number(value) } }],
  share: ["share", ({ value }) => ({ share: value / 100 })],
  stakes: ["stakes", ({ value }) => ({ stakes: STAKES[value] })],
  "by-severity": ["stakes", ({ checked }) => ({ stakes: checked ? null : 1 })],
  evasion: ["evasion", () => ({ evasion: evasionCost() })],
  auto: ["evasion", ({ checked }) => ({ evasion: checked ? null : evasionCost() })],
};

export function readControl(element) {
  const change =
    element.id === "more"
      ? { more: element.value }
      : { chosen: { ...state.chosen, ...INPUTS[element.id][1](element) } };
  update({ ...change, fileError: state.file ? null : state.fileError });
}

const option = ({ text, options }) => new Option(text, JSON.stringify(options));
const nameChoices = (fields) => fields.map(({ name }) => option({ text: name, options: name }));

// Fills the lists. They are rebuilt only for another file or label, since that closes a list that is open.
export function offerChoices(file, catalog, label) {
  const offer = (id, first, choices) => fill($(id), new Option(first, "null"), file && choices());
  const group = ([label, choices]) => choices.length > 0 && el("optgroup", { label }, choices.map(option));
  offer("source", "Choose…", () => Object.entries(sourceChoices(file, usableModels(catalog))).map(group));
  offer("label", "None", () => nameChoices(labelFields(file)));
  offer("id-field", "None", () => nameChoices(file.fields));
  offer("meaning", "Choose…", () => meaningChoices(file, label).map(option));
}

function showSlider(id, position, text) {
  if (Number.isFinite(position)) $(id).value = position;
  $(id).ariaValueText = text;
  $(`${id}-value`).textContent = text;
}

// Whichever of the share and the count was not given follows from the other, once the cases are counted.
function showBudget({ budget_fraction, budget_total, inspection_cost }, summary) {
  const share = budget_fraction ?? (summary && !inspection_cost ? Math.min(budget_total / summary.cases, 1) : null);
  showSlider("budget", share == null ? null : 100 * share, roundPercent(share));
  const total = budget_total ?? (summary && Number(summary.budget_total.toFixed(2)));
  if (document.activeElement !== $("budget-count")) $("budget-count").value = total ?? "";
}

function showAttacker({ adaptive_share, attack_value, evasion_cost, preset }, summary) {
  showSlider("share", 100 * adaptive_share, roundPercent(adaptive_share));

  const hasSeverities = Boolean(preset) && preset !== "triage";
  const stakes = Number(attack_value ?? 1);
  $("by-severity-box").hidden = !hasSeverities;
  $("by-severity").checked = attack_value == null;
  const stakesText =
    attack_value == null && hasSeverities ? "by severity" : Number.isNaN(stakes) ? "by event" : `${stakes}×`;
  showSlider(
    "stakes",
    STAKES.findLastIndex((step) => step <= stakes),
    stakesText,
  );

  const isAutomatic = (evasion_cost ?? "auto") === "auto";
  const cost = isAutomatic ? summary?.evasion_cost : Number(evasion_cost);
  $("auto").checked = isAutomatic;
  showSlider("evasion", Math.log10(cost), isAutomatic ? `auto${cost ? `, ${rough(cost)}` : ""}` : String(cost));
}

export function showForm() {
  const { file, opening } = state;
  const [settings, options] = [settingsOf(state), optionsOf(state)];
  $("file-name").textContent = opening ?? file?.name ?? "Drop a file here";
  $("file-facts").textContent = file
    ? `${plural(file.events, "event")}, ${plural(file.fields.length, "field")}`
    : "CSV, JSON, Parquet or a log";
  $("reading").disabled = !file;
  $("meaning-box").hidden = !settings.label;
  for (const [id, [control]] of Object.entries(INPUTS)) {
    $(id).disabled = isReplaced(control, state);
    // A list that is replaced shows nothing, since its choice is not the one in force.
    if ($(id).options) $(id).value = $(id).disabled ? "" : JSON.stringify(settings[control] ?? null);
  }
  const blanks = file && options.default_score != null && fieldOf(file, options.scores)?.missing;
  $("source-hint").hidden = !blanks;
  $("source-hint").textContent = blanks ? `Blank scores (${count(blanks)}) count as ${options.default_score}.` : "";

  const summary = currentResults().decision?.reply?.summary;
  showBudget(options, summary);
  showAttacker(options, summary);
}
