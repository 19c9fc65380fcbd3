// This view lists the jobs, and keeps the list up to date.

import { call, search } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { capital, counted, duration, shapeText, sourceText } from "../core/format.js";
import { BUSY_SECONDS, IDLE_SECONDS, live } from "../core/live.js";
import { withLabels } from "../core/options.js";
import { badge, button, empty, heading, pager, table, when } from "../core/parts.js";
import { isUnfinished, progress } from "../core/progress.js";

const STATUSES = ["queued", "running", "succeeded", "failed", "cancelled"];
const PAGE_SIZE = 25;

/** Describes a job's progress or outcome in one line. */
export function outcome(job) {
  if (isUnfinished(job)) return progress(job);
  if (job.error) return h("p.muted.clamped", withLabels(job.error.message).split("\n")[0]);
  if (!job.result) return null;
  const { count, shape, skipped, seconds } = job.result;
  const words = [
    counted(count, "image"),
    shape ? shapeText(shape) : "mixed sizes",
    skipped && `${skipped.toLocaleString("en-US")} skipped`,
    duration(seconds),
  ];
  return h("p.muted", words.filter(Boolean).join(" · "));
}

export function jobsView(main, { query, signal }) {
  const list = h("div.stack");
  const status = query.get("status") ?? "";

  function row(job) {
    const source = sourceText(job.request.source);
    const cancel = act(() => call(`v1/jobs/${job.id}/cancel`, { method: "POST" }));
    const cells = [
      [h("a", { href: `#/jobs/${job.id}` }, source), job.schedule && h("span.tag", "scheduled")],
      badge(job.status),
      outcome(job),
      when(job.created_at),
      isUnfinished(job) && button("Cancel", cancel, { "aria-label": `Cancel ${source}` }),
    ];
    return { key: job.id, cells };
  }

  const { notices, act } = live(signal, async () => {
    const asked = search({ status, cursor: query.get("cursor"), limit: PAGE_SIZE });
    const page = await call(`v1/jobs${asked}`, { signal });
    const columns = ["Dataset", "Status", "Details", "Submitted", h("span.unseen", "Actions")];
    const nothing = status
      ? empty(`No ${status} jobs.`)
      : empty("No jobs yet.", h("a.button.primary", { href: "#/" }, "Compute a mean"));
    patch(
      list,
      page.items.length ? table("list.jobs", columns, page.items.map(row)) : nothing,
      pager("#/jobs", query, page.next_cursor),
    );
    return page.items.some(isUnfinished) ? BUSY_SECONDS : IDLE_SECONDS;
  });

  const filter = (each) =>
    h(
      "a",
      { href: `#/jobs${search({ status: each })}`, "aria-current": each === status && "true" },
      capital(each || "all"),
    );
  const filters = h("nav.filters", { "aria-label": "Status" }, ["", ...STATUSES].map(filter));
  main.append(heading("Jobs", filters), notices, list);
}
