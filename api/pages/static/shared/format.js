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
