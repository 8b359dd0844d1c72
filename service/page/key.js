// Keeps an accepted API key until the tab closes, for the list, each model's page and the docs.

// One host may have several services, each under its own prefix.
const SERVICE = new URL(".", document.baseURI).pathname.replace(/\/models\/[^/]+\/$/, "/");
const NAME = `lifebelt key ${SERVICE}`;

export class KeyNeeded extends Error {}

function inStorage(action) {
  try {
    return action(sessionStorage);
  } catch {
    return null; // storage is turned off, so each page asks
  }
}

export const keptKey = () => inStorage((storage) => storage.getItem(NAME));
export const keepKey = (key) => inStorage((storage) => storage.setItem(NAME, key));
export const forgetKey = () => inStorage((storage) => storage.removeItem(NAME));

export function headersWith(key) {
  try {
    return new Headers(key === null ? {} : { Authorization: `Bearer ${key}` });
  } catch {
    throw new KeyNeeded(); // a header cannot hold these characters, so the key must be wrong
  }
}

// Asks the service, and keeps the key if it is right. Resolves to what is wrong, or else to "".
export async function tryKey(key) {
  try {
    const { ok, status } = await fetch("models", { headers: headersWith(key) });
    if (status === 401) throw new KeyNeeded();
    if (!ok) return `The key could not be checked (HTTP ${status}). Try again.`;
    keepKey(key);
    return "";
  } catch (error) {
    if (!(error instanceof KeyNeeded)) return "The service could not be reached. Try again.";
    forgetKey();
    return "That key was refused.";
  }
}
