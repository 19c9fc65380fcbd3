// This module refreshes a view regularly, and runs the actions of its buttons.

import { Problem } from "./api.js";
import { h, patch } from "./dom.js";
import { problem } from "./parts.js";

export const BUSY_SECONDS = 0.7;
export const IDLE_SECONDS = 3;

/**
 * Calls `refresh` until `signal` ends the view. `refresh` returns the seconds until its next call,
 * or nothing if the data can no longer change. The view must show `notices`, which holds errors.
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

  /** Returns a click handler that runs `action` and refreshes. Only one action runs at a time. */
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

  /** Stops refreshing and goes to `address`. A view calls this after deleting what it shows. */
  function leaveFor(address) {
    hasLeft = true;
    location.replace(address);
  }

  document.addEventListener("visibilitychange", () => document.hidden || refreshNow(), { signal });
  queueMicrotask(loop); // The loop starts later, because `refresh` may use the returned object.
  return { notices: h("div.notices", ofRefresh, ofAction), act, leaveFor };
}
