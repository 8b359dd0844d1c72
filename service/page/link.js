// Keeps the record in the URL's fragment, which a browser never sends to a server.

import { byId } from "./dom.js";

// The form's texts by field, or null if the address holds none.
export function readLink() {
  return location.hash.includes("=") ? new Map(new URLSearchParams(location.hash.slice(1))) : null;
}

// The docs page hands the fragment back, so that its Back link returns to the same record.
export function linkToDocs() {
  byId("to-docs").hash = location.hash;
}

export function writeLink(texts) {
  const address = new URL(location.href);
  address.hash = new URLSearchParams([...texts]).toString();
  try {
    history.replaceState(null, "", address);
  } catch {
    // Safari throws if this is called too often, as when a key is held down. The next edit updates the URL.
  }
  linkToDocs();
}
