// This module calls the service with the token. Paths are relative, so a proxy may add a prefix.

const TOKEN_KEY = "imgmean-token";
const storage = openStorage();
let askForToken = () => {};
let clockOffset = 0;

/** The service has refused a call. The `status` is 0 if there was no answer. */
export class Problem extends Error {
  constructor(status, code, message) {
    super(message);
    Object.assign(this, { status, code });
  }
}

/** All tabs share the storage. If the browser blocks it, the token lasts until the next reload. */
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

/** Returns the time on the service's clock, which may differ from the browser's. */
export const now = () => Date.now() + clockOffset;

/** Returns a query string, without the values that are not set. */
export function search(values) {
  // A list repeats its name for each of its values.
  const given = Object.entries(values)
    .flatMap(([name, value]) => [value].flat().map((each) => [name, each]))
    .filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

async function send(path, { method = "GET", body, signal } = {}) {
  const [headers, token] = [{}, storage[TOKEN_KEY]];
  // fetch throws on a header that is not ASCII. With "?" instead, the service refuses the token.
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
  clockOffset = Math.abs(offset) > 5000 ? offset : 0; // The header has only whole seconds.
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
