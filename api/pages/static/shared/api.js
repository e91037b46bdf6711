// Calls to the public API. A call is { method, path, query, headers } with a `file` or `json` as its body.

const KEY = "spotcheck-key";
const LONG_INTEGER = /[:,[]-?\d{16,}[,}\]]/;

// The key lasts as long as the tab, and is never put in a URL.
export const storedKey = () => sessionStorage.getItem(KEY) ?? "";
export const storeKey = (key) => sessionStorage.setItem(KEY, key);

const failure = (message, status, field) => Object.assign(new Error(message), { status, field });

function keyRefused() {
  const wrong = "That API key is wrong: the service does not know it. Check it, and enter it again.";
  return failure(storedKey() ? wrong : "This service needs an API key. Enter one at the top of the page.", 401);
}

export async function send({ method, path, query, headers, file, json, signal }) {
  const body = file?.blob ?? (json && new Blob([JSON.stringify(json)], { type: "application/json" }));
  if (/[^ -\xff]/.test(storedKey())) throw keyRefused(); // No header can hold it.
  const key = storedKey() && { Authorization: `Bearer ${storedKey()}` };
  const options = { method: method ?? (body ? "POST" : "GET"), body, signal, headers: { ...headers, ...key } };
  const reply = await fetch(address(path, query), options).catch(() => {
    const size = file ? ", and that the file is within its size limit" : "";
    throw failure(`The service did not answer. Check that it is running${size}.`);
  });
  if (reply.ok) return reply;
  if (reply.status === 401) throw keyRefused();
  const problem = await reply.json().catch(() => ({})); // A gateway's errors are not JSON.
  throw failure(
    problem.detail ?? `The service answered ${reply.status} ${reply.statusText}.`,
    reply.status,
    problem.field,
  );
}

export async function ask(call) {
  const text = await (await send(call)).text();
  return JSON.parse(text, LONG_INTEGER.test(text) ? keepDigits : undefined);
}

// A 64-bit id would lose its last digits as a JavaScript number.
function keepDigits(_, value, context) {
  return Number.isInteger(value) && /^-?\d{16,}$/.test(context?.source) ? context.source : value;
}

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value.length !== 0);
  const search = new URLSearchParams(given.map(([name, value]) => [name, Array.isArray(value) ? list(value) : value]));
  const readable = search.toString().replaceAll("%2C", ",").replaceAll("%40", "@");
  return new URL(readable ? `${path}?${readable}` : path, document.baseURI).href;
}

const list = (items) => (items.some((item) => /[,[]/.test(item)) ? JSON.stringify(items) : items.join(","));
