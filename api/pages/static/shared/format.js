// Numbers and times as words. A missing value is a dash.

function formatter(options) {
  const { format } = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (value) => (value == null ? "–" : format(value));
}

const places = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits });

export const count = formatter(places(0));
export const tenths = formatter(places(1));
export const signed = formatter({ ...places(1), signDisplay: "exceptZero" });
export const decimal = formatter(places(3));
export const rough = formatter({ maximumSignificantDigits: 2 });
export const percent = formatter({ style: "percent", ...places(1) });
export const roundPercent = formatter({ style: "percent", maximumFractionDigits: 1 });

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
export const shorten = (text, longest) => (text.length > longest ? `${text.slice(0, longest)}…` : text);

const UNITS = [
  [2 * 86_400, 86_400, "day"],
  [2 * 3600, 3600, "hour"],
  [60, 60, "minute"],
  [0, 1, "second"],
];

export function duration(seconds) {
  if (seconds == null) return "–";
  const [, size, unit] = UNITS.find(([least]) => Math.abs(seconds) >= least);
  return plural(Math.round(Math.abs(seconds) / size), unit);
}

// Times are in the browser's own zone.
function dateFormatter(options) {
  const { format } = new Intl.DateTimeFormat("en-GB", options);
  return (time) => (time == null ? "–" : format(new Date(time)));
}

export const day = dateFormatter({ day: "numeric", month: "short" });
export const moment = dateFormatter({ day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
