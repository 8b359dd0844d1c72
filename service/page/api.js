// The service's public routes. Addresses are relative, so a proxy's prefix is kept.

import { KeyNeeded, forgetKey, headersWith, keepKey, keptKey } from "./key.js";
import { own } from "./words.js";

const PATIENCE_SECONDS = 15;
const PROXY_CAUSES = {
  502: "the proxy could not reach the service",
  503: "the service is unavailable",
  504: "the proxy gave up waiting for the service",
};

// The service did not answer, and a retry may succeed. The message gives the cause.
export class Outage extends Error {}

// The service refused a record. `details` are its errors.
export class Refused extends Error {
  constructor(details) {
    super(details[0].msg);
    this.details = details;
  }
}

let key = keptKey();

export function useKey(value) {
  key = value;
}

export const hasKey = () => key !== null;

async function exchange(path, options, signal) {
  const patience = new AbortController();
  const request = { ...options, headers: headersWith(key), signal: AbortSignal.any([signal, patience.signal]) };
  const timer = setTimeout(() => patience.abort(), 1000 * PATIENCE_SECONDS);
  try {
    const response = await fetch(path, request);
    return { status: response.status, text: await response.text() };
  } catch {
    // A browser does not tell a script why a connection failed.
    throw new Outage(
      patience.signal.aborted
        ? `the service sent nothing for ${PATIENCE_SECONDS} seconds`
        : "the service could not be reached",
    );
  } finally {
    clearTimeout(timer);
  }
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null; // not JSON: probably a proxy's error page
  }
}

async function call(path, options, signal) {
  const { status, text } = await exchange(path, options, signal);
  signal.throwIfAborted();
  const body = parsed(text);
  if (status === 200 && body) return body;
  const message = body?.detail?.[0]?.msg;
  if (message && status === 401) {
    forgetKey();
    throw new KeyNeeded();
  }
  if (message && status === 422) throw new Refused(body.detail);
  const cause = message ?? PROXY_CAUSES[status] ?? "something other than the service replied";
  throw new Outage(`${cause} (HTTP ${status})`);
}

// Each feature gets its `label`, and its `splitPoints`, so that it can be passed around alone.
export async function describeModel(signal) {
  const model = await call("model", {}, signal);
  if (hasKey()) keepKey(key);
  for (const feature of model.features) {
    feature.label = own(model.labels, feature.name);
    feature.splitPoints = own(model.split_points, feature.name) ?? [];
  }
  return model;
}

// Records that are tried here are hypothetical, and must not count towards drift.
export function predict(records, explanations, signal) {
  const query = new URLSearchParams([...explanations.map((kind) => ["explain", kind]), ["what_if", "true"]]);
  return call(`predict?${query}`, { method: "POST", body: JSON.stringify(records) }, signal);
}

// Workers load a new model one by one, so an answer may briefly come from another model.
export function requireModel(model, answer) {
  if (answer.model !== model.id) throw new Outage("the service is changing its model");
}

export function curlCommand(record) {
  const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const lines = [`curl ${quote(new URL("predict", document.baseURI).href)}`];
  if (hasKey()) lines.push('-H "Authorization: Bearer $LIFEBELT_API_KEY"');
  return [...lines, `-d ${quote(JSON.stringify(record))}`].join(" \\\n  ");
}
