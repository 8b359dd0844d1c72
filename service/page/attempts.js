// Runs the page's one task. Starting it again aborts the last run, so a late answer never shows.

import { Outage } from "./api.js";

const SLOW_MILLISECONDS = 400; // any sooner, and the page would flicker at each keystroke
const RETRY_SECONDS = [1, 2, 4, 8];

// Returns the function that starts `task`. After an outage, it starts again by itself.
export function keepTrying(task, { onSlow, onError }) {
  let controller = null;
  let slowTimer = null;
  let retryTimer = null;
  let failures = 0;

  return async function start() {
    controller?.abort();
    controller = new AbortController();
    const { signal } = controller;
    clearTimeout(retryTimer);
    // Further edits do not reset this timer. If they did, a stale answer would look current while someone types.
    slowTimer ??= setTimeout(() => {
      slowTimer = null;
      onSlow();
    }, SLOW_MILLISECONDS);
    try {
      await task(signal);
      failures = 0;
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Outage) {
        retryTimer = setTimeout(start, 1000 * (RETRY_SECONDS[failures] ?? RETRY_SECONDS.at(-1)));
        failures += 1;
      }
      onError(error);
    } finally {
      if (!signal.aborted) {
        clearTimeout(slowTimer);
        slowTimer = null;
      }
    }
  };
}
