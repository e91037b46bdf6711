// Calls to the public API. A call is { path, query, file }, and a file is { name, blob }.

const KEY = "spotcheck-key";
const LONG_INTEGER = /[:,[]-?\d{16,}[,}\]]/;

// The key lasts as long as the tab, and is never put in a URL or in the curl line.
export const storedKey = () => sessionStorage.getItem(KEY) ?? "";
export const storeKey = (key) => sessionStorage.setItem(KEY, key);

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function send({ path, query, file }, headers = {}) {
  if (storedKey()) headers = { ...headers, Authorization: `Bearer ${storedKey()}` };
  const options = { method: file ? "POST" : "GET", body: file?.blob, headers };
  const reply = await fetch(address(path, query), options).catch(() => {
    throw new ApiError("The service did not answer. Check that it is running, and that the file is within its size limit.");
  });
  if (reply.ok) return reply;
  if (reply.status === 401) throw new ApiError("This service needs a valid API key. Enter one at the top of the page.", 401);
  const problem = await reply.json().catch(() => ({})); // A gateway's errors are not JSON.
  throw new ApiError(problem.detail ?? `The service answered ${reply.status} ${reply.statusText}.`, reply.status);
}

export async function ask(call, headers) {
  const text = await (await send(call, headers)).text();
  return JSON.parse(text, LONG_INTEGER.test(text) ? keepDigits : undefined);
}

// A 64-bit id would lose its last digits as a JavaScript number.
function keepDigits(_, value, context) {
  return Number.isInteger(value) && /^-?\d{16,}$/.test(context?.source) ? context.source : value;
}

export function curlLine({ path, query, file }) {
  const key = storedKey() ? ' -H "Authorization: Bearer $SPOTCHECK_KEY"' : "";
  return `curl --data-binary ${quote(`@${file.name}`)}${key} \\\n  ${quote(address(path, query))}`;
}

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value.length !== 0);
  const search = new URLSearchParams(given.map(([name, value]) => [name, Array.isArray(value) ? list(value) : value]));
  const readable = search.toString().replaceAll("%2C", ",").replaceAll("%40", "@");
  return new URL(readable ? `${path}?${readable}` : path, document.baseURI).href;
}

const list = (items) => (items.some((item) => /[,[]/.test(item)) ? JSON.stringify(items) : items.join(","));
