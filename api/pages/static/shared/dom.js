// Everything reaches the page through `el` or textContent, so text from events can never become markup.

export const $ = (id) => document.getElementById(id);

export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat());
  return element;
}

export const hint = (text) => el("span", { className: "hint" }, text);
export const badge = (text, tone = "") => el("span", { className: `badge ${tone}` }, text);

// A column is { title, cell(row), kind }, where `kind` is the class of its cells.
export function fillTable(table, columns, rows, whenEmpty) {
  const headings = columns.map(({ title, kind = "" }) => el("th", { scope: "col", className: kind }, title));
  table.replaceChildren(el("thead", { hidden: !rows.length }, el("tr", {}, headings)), el("tbody"));
  fillRows(table, columns, rows, whenEmpty);
}

export function fillRows(table, columns, rows, whenEmpty) {
  const line = (row) => columns.map(({ cell, kind = "" }) => el("td", { className: kind }, cell(row)));
  const nothing = () => el("td", { colSpan: columns.length, className: "prose" }, hint(whenEmpty));
  const lines = rows.length ? rows.map(line) : [nothing()];
  table.tBodies[0].replaceChildren(...lines.map((cells) => el("tr", {}, cells)));
}

function formatter(options) {
  const { format } = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (value) => (value == null ? "–" : format(value));
}

export const count = formatter({ maximumFractionDigits: 0 });
export const tenths = formatter({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const signed = formatter({ minimumFractionDigits: 1, maximumFractionDigits: 1, signDisplay: "exceptZero" });
export const decimal = formatter({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
export const rough = formatter({ maximumSignificantDigits: 2 });
export const percent = formatter({ style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const roundPercent = formatter({ style: "percent", maximumFractionDigits: 1 });
