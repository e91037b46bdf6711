// The controls: what they offer for a file, and the calls that they stand for.

import { $, count, el, rough } from "./shared/dom.js";

const STAKES = [0.5, 1, 2, 5, 10, 20, 50, 100];
const FRONTIER = [0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8, 1];
const COARSE_FRONTIER = [0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 1];
const MANY_EVENTS = 10_000;
const PRESETS = {
  ...{ "alert.severity": "suricata", "rule.level": "wazuh", conn_state: "zeek", note: "zeek" },
  ...{ "kibana.alert.severity": "ecs", severity_id: "ocsf", urgency: "splunk" },
};
const ECHOED_FIELDS = 6;
// What an analyst reads first in the presets' logs.
const TELLING_FIELDS = [
  ...["alert.signature", "src_ip", "dest_ip", "dest_port"],
  ...["rule.description", "agent.name", "data.srcip"],
  ...["note", "msg", "id.orig_h", "id.resp_h", "id.resp_p", "conn_state"],
];

export const DEMO = { meaning: JSON.stringify({ malicious: ["phishing"] }), stakes: STAKES.indexOf(5) };

let file = null; // { name, blob, events, fields }
let models = [];

// A choice's value is the options that it stands for.
const choice = (text, options) => new Option(text, JSON.stringify(options));
const chosen = (id) => JSON.parse($(id).value || "{}");
const group = (label, choices) => (choices.length ? [el("optgroup", { label }, choices)] : []);
const named = (pattern, fields) => fields.find(({ name }) => pattern.test(name))?.name;
const field = (name) => file.fields.find((each) => each.name.toLowerCase() === name?.toLowerCase());
const chosenModel = () => models.find(({ ref }) => ref === chosen("source").model);

export function offerModels(stored) {
  models = stored.filter((model) => !model.damaged);
  if (file) offerSources($("source").value);
}

// `known` has values for some of the controls, where the file's meaning is known.
export function offerFile(described, known = {}) {
  file = described;
  $("file-facts").textContent = `${count(file.events)} events, ${count(file.fields.length)} fields`;
  $("reading").disabled = false;
  offerSources();

  const labels = file.fields.filter(({ labels }) => labels?.length);
  const trainedOn = labels.find((each) => each === field(chosenModel()?.label))?.name;
  offerFields("label", labels, trainedOn ?? named(/^(label|verdict|class)$/i, labels));
  offerMeanings();

  const unique = file.fields.filter(({ distinct }) => distinct === file.events);
  offerFields("id-field", file.fields, chosen("source").preset ? "" : named(/(^|[._ ])u?id$/i, unique));
  for (const [id, value] of Object.entries(known)) $(id).value = value;
  showValues();
}

function offerFields(id, fields, selected = "") {
  $(id).replaceChildren(new Option("None", ""), ...fields.map(({ name }) => new Option(name, name)));
  $(id).value = selected;
}

function offerSources(previous) {
  const scores = file.fields.filter(({ probability }) => probability);
  const presets = [...new Set(Object.keys(PRESETS).filter(field).map((name) => PRESETS[name]))];
  $("source").replaceChildren(
    new Option("Choose…", ""),
    ...group("Models", models.map(({ ref }) => choice(`Model ${ref}`, { model: ref }))),
    ...group("Fields of the file", scores.map(({ name }) => choice(`Field ${name}`, { scores: name }))),
    ...group("Severities", presets.map((preset) => choice(`Preset ${preset}`, { preset }))),
  );

  const model = models.find(({ features }) => features?.every(({ name }) => field(name)))?.ref;
  const score = named(/score|risk|prob/i, scores);
  const guess = (model && { model }) || (score && { scores: score }) || (presets[0] && { preset: presets[0] });
  const offered = [...$("source").options].map(({ value }) => value);
  $("source").value = [previous, JSON.stringify(guess)].find((value) => value && offered.includes(value)) ?? "";
}

// Only the model's own training says what a label means. A guess could invert the comparison.
export function offerMeanings() {
  const labels = field($("label").value)?.labels ?? [];
  const several = labels.length > 2 ? labels : [];
  $("meaning-box").hidden = !labels.length;
  $("meaning").replaceChildren(
    new Option("Choose…", ""),
    ...labels.map((label) => choice(label, { malicious: [label] })),
    ...several.map((label) => choice(`Anything but ${label}`, { benign: [label] })),
  );

  const model = chosenModel();
  if (!labels.length || field(model?.label) !== field($("label").value)) return;
  const [malicious, benign] = [model.malicious, model.benign].map((known) => labels.filter((label) => known.includes(label)));
  if (malicious.length === 1) $("meaning").value = JSON.stringify({ malicious });
  else if (benign.length === 1) $("meaning").value = JSON.stringify({ benign });
}

const evasionCost = () => Number((10 ** $("evasion").value).toPrecision(2));

// `automatic` is the evasion cost that the service chose, once it is known.
export function showValues(automatic) {
  if (automatic && $("auto").checked) $("evasion").value = Math.log10(automatic);
  const texts = {
    budget: `${$("budget").value}%`,
    share: `${$("share").value}%`,
    stakes: `${STAKES[$("stakes").value]}×`,
    evasion: $("auto").checked ? `auto${automatic ? `, ${rough(automatic)}` : ""}` : rough(evasionCost()),
  };
  for (const [id, text] of Object.entries(texts)) {
    $(`${id}-value`).textContent = text;
    $(id).ariaValueText = text;
  }
}

function moreOptions() {
  const lines = $("more").value.split("\n").filter((line) => line.trim());
  const parts = lines.map((line) => line.match(/^([^=]*)=?(.*)$/s));
  return Object.fromEntries(parts.map(([, name, value]) => [name.trim(), value.trim() || "true"]));
}

// The call for each step, or null while the scores have no source.
export function currentCalls() {
  const [source, more, label] = [chosen("source"), moreOptions(), $("label").value];
  const ownSource = more.model ?? more.scores;
  if (!$("source").value && !ownSource) return null;
  const { budget_total, budget_fraction = $("budget").value / 100, ...game } = {
    ...(ownSource ? {} : source),
    id_field: $("id-field").value,
    adaptive_share: $("share").value / 100,
    attack_value: STAKES[$("stakes").value],
    evasion_cost: $("auto").checked ? null : evasionCost(),
    ...more,
  };
  // Otherwise the decision would take the label for a feature, and differ from the policy that is measured.
  if (label && !game.model) game.ignore = [label, ...(more.ignore?.split(",") ?? [])];

  const budget = budget_total ? { budget_total } : { budget_fraction };
  const truth = $("meaning").value ? { label, ...chosen("meaning") } : {};
  const names = new Set([...TELLING_FIELDS.map(field).filter(Boolean), ...file.fields].map(({ name }) => name));
  const echo_fields = [...names].filter((name) => ![game.id_field, game.scores].includes(name)).slice(0, ECHOED_FIELDS);
  const call = (path, query) => ({ path, query, file });
  return {
    // The charts and the review list need every decision, with its best response.
    decision: call("v1/decisions", { echo_fields, ...game, ...budget, best_response: true, only: null }),
    comparison: call("v1/evaluations", { ...game, ...budget, ...truth, sensitivity: false }),
    sensitivity: call("v1/evaluations", { ...game, ...budget, ...truth }),
    // Rules may cost more than the smallest of the usual budgets. The service's own range allows for that.
    frontier: call("v1/frontiers", {
      ...game,
      ...(game.always_inspect ? budget : { budget_fractions: file.events < MANY_EVENTS ? FRONTIER : COARSE_FRONTIER }),
      ...truth,
      baselines: ["ranking"],
    }),
  };
}
