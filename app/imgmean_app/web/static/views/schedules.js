// This view lists the schedules, and keeps the list up to date.

import { call, now, search } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { BUSY_SECONDS, IDLE_SECONDS, live } from "../core/live.js";
import { sourceText } from "../core/format.js";
import { withLabels } from "../core/options.js";
import { badge, button, empty, heading, pager, table, when } from "../core/parts.js";
import { timingText } from "../submit/timing.js";

const PAGE_SIZE = 25;

export function nextRun({ paused, status, request, retry_at: retryAt, next_run_at: nextRunAt }) {
  if (paused) return "When resumed";
  const [soonest] = [retryAt, nextRunAt].filter(Boolean).sort((a, b) => new Date(a) - new Date(b));
  if (status === "stale" && request.on_change) return "Once it holds still";
  if (soonest && Date.parse(soonest) < now() + 2000) return "Due now";
  if (soonest) return [when(soonest), soonest === retryAt && " (a retry)"];
  return request.on_change ? "After a change" : "Never";
}

export function pauseButton({ id, paused }, act, name) {
  const label = paused ? "Resume" : "Pause";
  const toggle = () => call(`v1/schedules/${id}`, { method: "PATCH", body: { paused: !paused } });
  // Both labels share one key, so that the button keeps the focus when its label changes.
  return button(label, act(toggle), {
    "data-key": "pause",
    "aria-label": name && `${label} ${name}`,
  });
}

export function schedulesView(main, { query, signal }) {
  const list = h("div.stack");
  const create = h("a.button.primary", { href: "#/?mode=schedule" }, "New schedule");

  function row(schedule) {
    const { id, request, error, waiting, computed_at: computedAt } = schedule;
    const remark = error?.message.split("\n")[0] ?? waiting;
    const label = (text) => h("span.narrow-only", text);
    const cells = [
      [
        h("a", { href: `#/schedules/${id}` }, sourceText(request.source)),
        h("p.muted", timingText(request)),
        remark && h(error ? "p.clamped.bad" : "p.clamped.muted", withLabels(remark)),
      ],
      badge(schedule.status),
      [label("Computed: "), computedAt ? when(computedAt) : "Not yet"],
      [label("Next run: "), nextRun(schedule)],
      pauseButton(schedule, act, sourceText(request.source)),
    ];
    return { key: id, cells };
  }

  const { notices, act } = live(signal, async () => {
    const asked = search({ cursor: query.get("cursor"), limit: PAGE_SIZE });
    const page = await call(`v1/schedules${asked}`, { signal });
    const columns = ["Dataset", "Status", "Computed", "Next run", h("span.unseen", "Actions")];
    patch(
      list,
      page.items.length
        ? table("list.schedules", columns, page.items.map(row))
        : empty("No schedules yet. A schedule keeps a mean up to date as its dataset changes."),
      pager("#/schedules", query, page.next_cursor),
    );
    return page.items.some((schedule) => schedule.current_job) ? BUSY_SECONDS : IDLE_SECONDS;
  });

  main.append(heading("Schedules", h("div.actions", create)), notices, list);
}
