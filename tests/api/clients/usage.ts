// Checked against the types that openapi-typescript makes from openapi.yaml.
import type { components, operations } from "./spotcheck";

type Schemas = components["schemas"];
type Decide = operations["create_decisions"];
type Request = Decide["requestBody"]["content"]["application/json"];

export const objects: Request = {
  events: [{ host: "dc1", risk: 0.9, user: { name: "ann" } }],
  scores: "risk",
  budget_total: 1,
  evasion_cost: "auto",
  feature_costs: { host: 5 },
  always_inspect: [{ host: ["dc1", "dc2"] }],
};
export const rows: Request = { columns: ["host"], events: [["dc1"]], scores: [0.9], budget_fraction: 0.1 };
export const query: Decide["parameters"]["query"] = { scores: "risk", budget_total: 1, ignore: ["label"] };
export const training: Schemas["TrainingRequest"] = { events: [{ label: 1 }], malicious: [1] };
export const policy: Schemas["PolicyRequest"] = { events: [], limit: { count: 20, per_seconds: 3600 } };
export const simulation: Schemas["SimulationRequest"] = { adversaries: 10 };
export const verdict: Schemas["Verdict"] = { case_id: "c1", verdict: "benign" };

export function chances(reply: Decide["responses"][200]["content"]["application/json"]): number[] {
  return reply.summary.status === "optimal" ? reply.decisions.map((each) => each.inspection_probability) : [];
}

// @ts-expect-error: it has no events
export const empty: Request = { budget_total: 1 };
// @ts-expect-error: there is no such distance
export const distance: Request = { events: [], distance: "euclid" };
// @ts-expect-error: a limit needs its window
export const limit: Schemas["PolicyRequest"] = { events: [], limit: { count: 20 } };
