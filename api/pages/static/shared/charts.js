// Draws charts as SVG, at the size of their box.
//
// A chart is { description, x, y, series, marker }.
// - An axis is { title, format, domain, ticks, log, whole }, all optional but `format`. The y axis may be { rows }.
// - A series is { name, tone, mark, points }. `mark` is a key of MARKS, and `tone` names a colour variable.
// - A point is { x, y, label, note }. On an axis of rows, y is the row's name. An interval's point has `from` and `to`.
// - A marker is { x, label }, drawn as an upright line.

import { el } from "./dom.js";

const LETTER = 6.8; // the width of a character of a label, in pixels
const MOST_TABLE_ROWS = 100;

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
}

const text = (x, y, anchor, words, kind = "") =>
  svg("text", { x, y, dy: "0.35em", "text-anchor": anchor, class: kind }, words);
const rule = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });
const path = (points, { x, y }, kind) =>
  svg("polyline", { class: kind, points: points.map((p) => [x(p.x), y(p.y)]).join(" ") });

const dots =
  (r) =>
  (points, { x, y }) =>
    points.flatMap((p) =>
      [
        svg("circle", { cx: x(p.x), cy: y(p.y), r }),
        p.label ? text(x(p.x), y(p.y) - r - 8, "middle", p.label, "strong") : [],
      ].flat(),
    );

const MARKS = {
  line: (points, scales) => [path(points, scales, "line")],
  dashed: (points, scales) => [path(points, scales, "line dashed")],
  scatter: dots(2.5),
  dots: dots(6),
  interval: (points, { x, y }) => points.map((p) => rule(x(p.from), y(p.y), x(p.to), y(p.y), "interval")),
  // Bars stand side by side in the step from one x to the next.
  bars: (points, { x, y, slot, slots }) => {
    const step = points.length > 1 ? x(points[1].x) - x(points[0].x) : 60;
    const width = Math.min(0.8 * step, 48) / slots;
    return points.map((p) =>
      svg("rect", { x: x(p.x) + (slot - slots / 2) * width, y: y(p.y), width, height: y(0) - y(p.y), rx: 1 }),
    );
  },
};

// About `wanted` round numbers that span the values.
function roundTicks(values, wanted, whole) {
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const least = Math.max((high - low || Math.abs(high) || 1) / wanted, whole ? 1 : 0);
  const step = [1, 2, 5, 10]
    .map((factor) => factor * 10 ** Math.floor(Math.log10(least)))
    .find((size) => size >= least);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, index) => (first + index) * step);
}

// An axis with its ticks, and `share`, which says how far along it a value lies.
function completeAxis(axis, values, wanted) {
  const { rows, domain, log } = axis;
  if (rows) return { ticks: rows, format: String, share: (row) => 1 - (rows.indexOf(row) + 0.6) / rows.length };
  const ticks = axis.ticks ?? roundTicks(domain ?? values, wanted, axis.whole);
  const warp = log ? Math.log : Number;
  const [low, high] = (domain ?? [ticks[0], ticks.at(-1)]).map(warp);
  const share = (value) => (warp(value) - low) / (high - low || 1);
  return { ...axis, share, ticks: ticks.filter((tick) => Math.abs(share(tick) - 0.5) < 0.501) };
}

// The chart's shapes, and where each point lies.
function layOut({ x: xAxis, y: yAxis, series, marker }, width, height) {
  const points = series.flatMap((each) => each.points);
  const bars = series.filter(({ mark }) => mark === "bars");
  const across = completeAxis(
    xAxis,
    points.flatMap((p) => p.x ?? [p.from, p.to]),
    width / 75,
  );
  const up = completeAxis(yAxis, [...points.map((p) => p.y), ...bars.map(() => 0)], height / 42);
  const widest = ({ ticks, format }) => LETTER * Math.max(0, ...ticks.map((tick) => format(tick).length));
  const [left, right] = [widest(up) + (up.title ? 36 : 16), width - 16];
  const [top, bottom] = [14, height - (across.title ? 40 : 22)];
  const x = (value) => left + across.share(value) * (right - left);
  const y = (value) => bottom - up.share(value) * (bottom - top);
  const every = Math.ceil((across.ticks.length * (widest(across) + 10)) / Math.max(right - left, 1));

  const shapes = [
    ...up.ticks.flatMap((tick) => [
      rule(left, y(tick), right, y(tick), "grid"),
      text(left - 10, y(tick), "end", up.format(tick), yAxis.rows && "strong"),
    ]),
    ...across.ticks
      .filter((_, index) => index % every === 0)
      .map((tick) => text(x(tick), bottom + 14, "middle", across.format(tick))),
    text((left + right) / 2, height - 6, "middle", across.title ?? ""),
    svg("g", { transform: "rotate(-90)" }, text(-(top + bottom) / 2, 6, "middle", up.title ?? "")),
    ...series.map((each) => {
      const marks = MARKS[each.mark](each.points, { x, y, slot: bars.indexOf(each), slots: bars.length });
      return svg("g", { style: `color: var(--${each.tone})` }, marks);
    }),
  ];
  if (marker) {
    const [at, side] = [x(marker.x), across.share(marker.x) > 0.7 ? -1 : 1];
    shapes.push(
      rule(at, top, at, bottom, "marker"),
      text(at + 5 * side, bottom - 10, side > 0 ? "start" : "end", marker.label),
    );
  }
  return { shapes, x, y };
}

// Each named point in words: its series, its place and its value.
function readings({ x, y, series }) {
  const read = (axis, value) => (axis.exact ?? axis.format)(value);
  const describe = (name) => (point) => {
    const words = y.rows ? [point.y, read(x, point.x)] : [read(x, point.x), read(y, point.y)];
    return { point, words: [name, ...words] };
  };
  return series.filter(({ name }) => name).flatMap(({ name, points }) => points.map(describe(name)));
}

// The chart's values for a screen reader. Where they are too many to listen to, the description stands alone.
function dataTable(chart, rows) {
  if (rows.length > MOST_TABLE_ROWS) return [];
  const line = ({ words }) =>
    el(
      "tr",
      {},
      words.map((word) => el("td", {}, word)),
    );
  return el(
    "div",
    { className: "visually-hidden" },
    el("table", {}, el("caption", {}, chart.description), rows.map(line)),
  );
}

function legend(series) {
  const item = ({ name, tone }) =>
    el("li", {}, el("span", { className: "swatch", style: `color: var(--${tone})` }), name);
  const named = series.filter(({ name }) => name);
  return el("ul", { className: "legend", ariaHidden: "true" }, named.length > 1 ? named.map(item) : []);
}

export function drawChart(box, given) {
  const chart = {
    ...given,
    series: given.series.map((each) => ({ ...each, points: each.points.filter((p) => p.y != null) })),
  };
  const rows = readings(chart);
  const picture = svg("svg", { role: "img", "aria-label": chart.description });
  const tooltip = el("div", { className: "tooltip", hidden: true });
  box.replaceChildren(...[legend(chart.series), picture, tooltip, dataTable(chart, rows)].flat());

  let scales;
  new ResizeObserver(([{ contentRect: size }], observer) => {
    if (!picture.isConnected) return observer.disconnect();
    if (!size.width) return;
    scales = layOut(chart, picture.clientWidth, picture.clientHeight);
    picture.replaceChildren(...scales.shapes);
  }).observe(box);

  picture.onpointerleave = () => (tooltip.hidden = true);
  picture.onpointermove = ({ clientX, clientY }) => {
    if (!scales || !rows.length) return;
    const corner = picture.getBoundingClientRect();
    const [left, top] = [clientX - corner.left, clientY - corner.top];
    const distance = ({ point }) => Math.hypot(scales.x(point.x) - left, scales.y(point.y) - top);
    const { point, words } = rows.reduce((best, row) => (distance(row) < distance(best) ? row : best));
    tooltip.textContent = [words[0], `${words[1]}: ${words[2]}`, point.note ?? []].flat().join("\n");
    tooltip.style = `top: ${top}px; ${left < corner.width / 2 ? `left: ${left + 14}` : `right: ${corner.width - left + 14}`}px`;
    tooltip.hidden = false;
  };
}
