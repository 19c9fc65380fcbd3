// Calls to the service, and the token that they carry. Paths are relative, for a proxy's prefix.

const TOKEN_KEY = "imgmean-token";
const storage = openStorage();
let askForToken = () => {};
let clockOffset = 0;

/** A refusal by the service. Its `status` is 0 if there was no answer. */
export class Problem extends Error {
  constructor(status, code, message) {
    super(message);
    Object.assign(this, { status, code });
  }
}

/** Shared by all tabs. Where a browser blocks that, the token lasts until the next reload. */
function openStorage() {
  try {
    return localStorage ?? {};
  } catch {
    return {};
  }
}

export const hasToken = () => Boolean(storage[TOKEN_KEY]);

export function keepToken(token) {
  storage[TOKEN_KEY] = token;
}

export function forgetToken() {
  delete storage[TOKEN_KEY];
}

export function onUnauthorized(ask) {
  askForToken = ask;
}

/** The time by the service's clock, which need not agree with the browser's. */
export const now = () => Date.now() + clockOffset;

/** A query string, without the values that are not set. */
export function search(values) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

async function send(path, { method = "GET", body, signal } = {}) {
  const [headers, token] = [{}, storage[TOKEN_KEY]];
  // A header takes only ASCII, as a true token is: any other is to be refused, not to throw.
  if (token) headers.Authorization = `Bearer ${token.replace(/[^!-~]/g, "?")}`;
  if (body) headers["Content-Type"] = "application/json";
  let answer;
  try {
    const settings = { method, headers, signal, cache: "no-store" };
    answer = await fetch(path, { ...settings, body: body && JSON.stringify(body) });
  } catch {
    signal?.throwIfAborted();
    throw new Problem(0, null, "The service does not answer.\nCheck that it is still running.");
  }
  const offset = Date.parse(answer.headers.get("Date")) - Date.now();
  clockOffset = Math.abs(offset) > 5000 ? offset : 0; // the header has only whole seconds
  if (answer.ok) return answer;
  const { code, detail } = await answer.json().catch(() => ({}));
  signal?.throwIfAborted();
  if (answer.status === 401) {
    const wasRefused = hasToken();
    forgetToken();
    askForToken(wasRefused);
  }
  throw new Problem(answer.status, code, detail ?? `The answer was HTTP ${answer.status}.`);
}

export async function call(path, settings) {
  const answer = await send(path, settings);
  return answer.status === 204 ? null : answer.json();
}

export const fetchFile = async (path, signal) => (await send(path, { signal })).blob();
