// The headline figures, and the comparison as a table.

import { POLICY_NAMES } from "./charts.js";
import { $, fillTable, tile } from "./shared/dom.js";
import { count, percent, rough, signed, tenths } from "./shared/format.js";

export function showSummary({ policies, summary, truth }, inspected) {
  const gain = (title, attacker) => {
    const [ours, theirs] = [policies.optimal[attacker], policies.ranking[attacker]];
    const points = 100 * (ours - theirs);
    const tone = points >= 0.05 ? "good" : points <= -0.05 ? "bad" : "";
    return tile(title, `${signed(points)} points`, `${percent(ours)} of value kept, against ${percent(theirs)}`, tone);
  };
  const units = summary.cases < summary.events ? "cases" : "events";
  const proof = { optimal: "proven optimal", within_gap: "within the gap", time_limit: "time ran out" }[summary.status];
  $("tiles").replaceChildren(
    gain("Over top-k, if attackers adapt", "adaptive"),
    gain("Over top-k, if they do not", "static"),
    tile("To inspect", `${count(inspected)} of ${count(summary.cases)}`, `${units}, ${proof}`),
    tile("One more inspection buys", rough(summary.budget_price), "in expected losses avoided"),
  );

  const basis = truth.source === "labels" ? "by the labels" : "as the scores expect";
  $("truth").textContent = `Share of the value at stake that is kept, ${basis} (${count(truth.attacks)} attacks).`;
  const figure = (title, format, read) => ({ title, kind: "number", cell: (name) => format(read(policies[name])) });
  const columns = [
    { title: "Policy", cell: (name) => POLICY_NAMES[name] },
    figure("Value kept, attackers adapt", percent, (outcome) => outcome.adaptive),
    figure("Value kept, they do not", percent, (outcome) => outcome.static),
    figure("Attacks passed, attackers adapt", tenths, (outcome) => outcome.attacks_passed.adaptive),
    figure("Attacks passed, they do not", tenths, (outcome) => outcome.attacks_passed.static),
    figure("Attack value lost, attackers adapt", tenths, (outcome) => outcome.attack_value_lost.adaptive),
    figure("Benign inspected", tenths, (outcome) => outcome.benign_inspected),
    figure("Budget used", tenths, (outcome) => outcome.budget_used),
  ];
  fillTable($("outcomes"), columns, Object.keys(POLICY_NAMES));
}
