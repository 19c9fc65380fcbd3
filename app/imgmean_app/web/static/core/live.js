// Keeping a view up to date, and acting on what it shows.

import { Problem } from "./api.js";
import { h, patch } from "./dom.js";
import { problem } from "./parts.js";

export const BUSY_SECONDS = 0.7;
export const IDLE_SECONDS = 3;

/**
 * Calls `refresh` until `signal` ends the view. It gives the seconds until the next call, or
 * nothing if its subject can no longer change. Put `notices` in the view: failures show there.
 */
export function live(signal, refresh) {
  const [ofRefresh, ofAction] = [h("div"), h("div")];
  let wake = () => {};
  let [isDue, isActing, hasLeft] = [false, false, false];

  async function loop() {
    while (!signal.aborted && !hasLeft) {
      let seconds;
      isDue = false;
      try {
        seconds = await refresh();
        patch(ofRefresh);
      } catch (error) {
        if (signal.aborted) return;
        patch(ofRefresh, problem(error));
        if (!(error instanceof Problem)) throw error;
        seconds = [404, 422].includes(error.status) ? null : IDLE_SECONDS;
      }
      if (isDue) continue;
      await new Promise((resolve) => {
        wake = resolve;
        if (seconds) setTimeout(() => document.hidden || resolve(), seconds * 1000);
      });
    }
  }

  function refreshNow() {
    isDue = true;
    wake();
  }

  /** A click handler that does `action`, one at a time, and then refreshes. */
  const act = (action) => async () => {
    if (isActing) return;
    isActing = true;
    patch(ofAction);
    try {
      await action();
    } catch (error) {
      patch(ofAction, problem(error));
    }
    isActing = false;
    refreshNow();
  };

  /** For when the view's subject is gone, and must not be asked for again. */
  function leaveFor(address) {
    hasLeft = true;
    location.replace(address);
  }

  document.addEventListener("visibilitychange", () => document.hidden || refreshNow(), { signal });
  queueMicrotask(loop); // `refresh` may use what we return
  return { notices: h("div.notices", ofRefresh, ofAction), act, leaveFor };
}
