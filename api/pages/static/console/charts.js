// The four charts. Plotly reads tags in its strings, so it is given numbers and fixed words, and no event text.

import { $, count, el, percent, rough } from "./dom.js";

export const POLICY_NAMES = { optimal: "Spotcheck", ranking: "Top-k", spread: "Spread", threshold: "Threshold", random: "Random" };
const CONFIG = { displayModeBar: false, responsive: true };
const GRID = [160, 70]; // One mark for each cell looks the same as one for each event, and draws far sooner.

let plotly;

// The library is large, so it is fetched only once there is something to draw.
export function loadCharts() {
  plotly ??= new Promise((resolve) => {
    const done = () => resolve(window.Plotly);
    document.head.append(el("script", { src: "console/plotly.min.js", onload: done, onerror: done }));
  });
  return plotly;
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

async function draw(id, description, traces, { x, y, ...layout }) {
  const axis = ({ title, ...more }) => ({
    title: { text: title, standoff: 8, font: { size: 12 } },
    gridcolor: colour("line"),
    zeroline: false,
    ticklabelstandoff: 4,
    fixedrange: true,
    automargin: true,
    ...more,
  });
  $(id).ariaLabel = description;
  const style = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("muted") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 8, r: 12, t: 30, b: 8 },
    legend: { orientation: "h", x: 1, xanchor: "right", y: 1.02, yanchor: "bottom", traceorder: "normal" },
    hoverlabel: { bgcolor: colour("card"), bordercolor: colour("line"), font: { color: colour("ink") } },
    showlegend: true,
    dragmode: false,
  };
  const library = await loadCharts();
  if (!library) throw new Error("The charts did not load. Reload the page.");
  await library.react($(id), traces, { ...style, xaxis: axis(x), yaxis: axis(y), ...layout }, CONFIG);
}

const line = (name, tone, x, y, dash) => ({ name, x, y, mode: "lines", line: { color: colour(tone), width: 2.5, dash } });
const valueKept = { title: "Value kept", tickformat: ".1~%", hoverformat: ".1%" };

function marker(x, text) {
  const across = { x0: x, x1: x, yref: "paper", y0: 0, y1: 1 };
  const label = { text, textposition: "start", textangle: 0, xanchor: x > 0.8 ? "right" : "left", yanchor: "bottom", padding: 4 };
  return [{ type: "line", ...across, line: { color: colour("edge"), width: 1, dash: "dot" }, label }];
}

export function drawPolicy(decisions) {
  const marks = (name, tone, drawn) => {
    const cells = new Map();
    for (const { score, inspection_probability: chance, inspect } of decisions) {
      if (inspect !== drawn) continue;
      const key = Math.round(score * GRID[0]) * 1000 + Math.round(chance * GRID[1]);
      if (!cells.has(key)) cells.set(key, { score, chance, events: 0 });
      cells.get(key).events++;
    }
    const column = (part) => Array.from(cells.values(), (cell) => cell[part]);
    return {
      name,
      mode: "markers",
      x: column("score"),
      y: column("chance"),
      customdata: column("events"),
      marker: { color: colour(tone), size: 5, opacity: 0.8 },
      hovertemplate: "Score %{x:.3f}<br>Chance of inspection %{y:.1%}<br>Events here: %{customdata:,}<extra></extra>",
    };
  };
  const traces = [marks("Passed", "faint", false), marks("Drawn for inspection", "accent", true)];
  return draw("policy-chart", `Chance of inspection against score, for ${count(decisions.length)} events.`, traces, {
    x: { title: "Score", range: [-0.02, 1.02] },
    y: { title: "Chance of inspection", range: [-0.04, 1.04], tickformat: ".0%" },
  });
}

export function drawComparison({ policies }) {
  const names = Object.keys(POLICY_NAMES);
  const dots = (name, attacker, tone) => ({
    name,
    mode: "markers",
    y: names.map((policy) => POLICY_NAMES[policy]),
    x: names.map((policy) => policies[policy][attacker]),
    marker: { color: colour(tone), size: 13 },
    hovertemplate: "%{y}: %{x:.1%}<extra></extra>",
  });
  const drops = names.map((policy) => ({
    ...line("", "line", [policies[policy].adaptive, policies[policy].static], Array(2).fill(POLICY_NAMES[policy])),
    showlegend: false,
    hoverinfo: "skip",
  }));
  const adaptive = { ...dots("Attackers adapt", "adaptive", "accent"), mode: "markers+text", texttemplate: "%{x:.1%} ", textposition: "middle left" };
  const values = names.flatMap((policy) => [policies[policy].adaptive, policies[policy].static]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const span = high - low || 0.1;
  const traces = [...drops, { ...dots("They do not", "static", "faint"), legendrank: 1001 }, adaptive];
  return draw("comparison-chart", "Value kept by each policy. The comparison in numbers follows the review list.", traces, {
    x: { ...valueKept, range: [low - 0.35 * span, high + 0.08 * span] },
    y: { range: [names.length - 0.5, -0.5], showgrid: false, tickfont: { color: colour("ink"), size: 13 } },
  });
}

export function drawFrontier({ points }, fraction) {
  const x = points.map((point) => point.budget_fraction);
  // A point that ran out of time would understate what its budget buys.
  const proven = points.map((point) => (point.status === "optimal" ? point.policies.optimal.mixed : null));
  const ranking = points.map((point) => point.policies.ranking?.mixed);
  const optimal = {
    ...line("Spotcheck", "accent", x, proven),
    customdata: points.map((point) => point.budget_price),
    hovertemplate: "%{y}, and one more inspection buys %{customdata:.2f}",
  };
  const ends = [0, points.length - 1].map((end) => `${percent(proven[end])} at a budget of ${percent(x[end])}`);
  return draw("frontier-chart", `Value kept goes from ${ends.join(" to ")}.`, [optimal, line("Top-k", "rival", x, ranking)], {
    x: { title: "Share of events that you can inspect", tickformat: ".0%", hoverformat: ".1%", rangemode: "tozero" },
    y: valueKept,
    hovermode: "x unified",
    shapes: marker(fraction, "Your budget"),
  });
}

export function drawSensitivity({ sensitivity, summary }, assumedShare) {
  const assumption = $("assumption").value;
  const scenarios = sensitivity[assumption];
  const x = scenarios.map((scenario) => scenario[assumption]);
  const kept = (policy) => scenarios.map((scenario) => scenario.policies[policy]);
  const traces = [
    line("Spotcheck", "accent", x, kept("optimal")),
    line("Top-k", "rival", x, kept("ranking")),
    line("Had you known", "edge", x, scenarios.map((scenario) => scenario.informed), "dot"),
  ];
  const worst = Math.max(0, ...scenarios.map((scenario) => scenario.regret));
  const isShare = assumption === "adaptive_share";
  return draw("sensitivity-chart", `The wrong assumption loses at most ${percent(worst)} of the value.`, traces, {
    x: isShare
      ? { title: "True share who adapt", tickformat: ".0%", tickvals: x, range: [-0.02, 1.05] }
      : { title: "True cost of a disguise", type: "log", tickvals: x, ticktext: x.map(rough) },
    y: valueKept,
    hovermode: "x unified",
    shapes: marker(isShare ? assumedShare : summary.evasion_cost, "Assumed"),
  });
}
