// The stored models with their quality, and the standing policies with their rates.

import { ask } from "./shared/api.js";
import { $, badge, fillTable, hint } from "./shared/dom.js";
import { count, decimal, percent } from "./shared/format.js";

const figure = (title, cell) => ({ title, cell, kind: "number" });
const version = {
  title: "Version",
  cell: ({ ref, aliases, damaged }) => [
    ref,
    ...aliases.map((alias) => badge(alias)),
    damaged ? badge("damaged", "bad") : "",
  ],
};
const created = figure("Created", ({ created }) => created?.slice(0, 10) ?? "–");

const MODEL_COLUMNS = [
  version,
  { title: "Algorithm", cell: ({ algorithm }) => algorithm ?? "–" },
  figure("Held-out AUC", ({ auc }) => decimal(auc)),
  figure("Brier score", ({ quality }) => decimal(quality?.brier)),
  figure("Features", ({ features }) => count(features?.length)),
  figure("Trained on", ({ events }) => count(events)),
  created,
];

const POLICY_COLUMNS = [
  version,
  {
    title: "Scores",
    cell: ({ model, damaged }) => (model ? `${model.name}@${model.version}` : hint(damaged ? "–" : "The caller's")),
  },
  figure("Planned rate", ({ planned_rate }) => percent(planned_rate)),
  figure("Expected rate", ({ expected_rate }) => percent(expected_rate)),
  figure("Rate, last 24 h", ({ observed_rate, drifting }) => [
    percent(observed_rate),
    drifting ? badge("drifting", "bad") : "",
  ]),
  figure("Events, last 24 h", ({ observed_events }) => count(observed_events)),
  figure("Limit", ({ limit }) => (limit ? `${count(limit.count)} in ${count(limit.per_seconds)} s` : "–")),
  created,
];

// The versions that a caller is likely to use: the latest, and those with an alias.
function inUse(names) {
  const versions = names.flatMap(({ latest, versions }) =>
    versions.filter(({ version, aliases }) => version === latest || aliases.length).reverse(),
  );
  return versions.map((each) => ({ ...each, ref: `${each.name}@${each.version}` }));
}

export async function loadCatalog() {
  const withCard = async (model) =>
    model.damaged ? model : { ...model, ...(await ask({ path: `v1/models/${model.name}/versions/${model.version}` })) };
  const [{ models }, { policies }] = await Promise.all([ask({ path: "v1/models" }), ask({ path: "v1/policies" })]);
  return { models: await Promise.all(inUse(models).map(withCard)), policies: inUse(policies) };
}

export function showCatalog(catalog) {
  const show = (id, columns, advice) =>
    fillTable($(id), columns, catalog?.[id] ?? [], catalog ? `None yet. ${advice}` : "Not loaded.");
  show("models", MODEL_COLUMNS, "Train one with spotcheck train, or use a file with its own scores.");
  show("policies", POLICY_COLUMNS, "A standing policy decides on one event at a time, with no solve.");
}
