// This module shows a running job's progress, its speed and its remaining time.

import { now } from "./api.js";
import { h } from "./dom.js";
import { count, counted, duration } from "./format.js";
import { withLabels } from "./options.js";

export const isUnfinished = (job) => ["queued", "running"].includes(job.status);

// This map holds the first and the latest step of progress that the page saw for each job.
const stepsSeen = new Map();

/** Returns the records per second and the seconds left, both measured at the latest step. */
function pace({ id, started_at: startedAt, progress: { done, total } }) {
  const step = { done, time: now() };
  let seen = stepsSeen.get(id);
  if (!seen || done < seen.latest.done) seen = { latest: step };
  else if (done > seen.latest.done) seen = { first: seen.first ?? step, latest: step };
  stepsSeen.set(id, seen);
  const { first, latest } = seen;
  // The first step may come from the cache, so it says nothing about the speed of the rest.
  const from = first && first !== latest ? first : { done: 0, time: Date.parse(startedAt) };
  const rate = (1000 * (latest.done - from.done)) / (latest.time - from.time);
  if (!(rate > 0 && rate < Infinity)) return {};
  const left = total && (total - done) / rate - (step.time - latest.time) / 1000;
  return { rate, left: total ? Math.max(1, Math.ceil(left)) : null };
}

export function progress(job) {
  if (job.status === "queued") {
    return h("p.muted", withLabels(job.waiting ?? "The job is waiting for a worker."));
  }
  const { done, total, listed } = job.progress;
  const { rate, left } = pace(job);
  const amountText = total
    ? `${count(done)} of ${counted(total, "record")}`
    : counted(done, "record");
  const opening = listed ? `Listing files: ${count(listed)} so far…` : "Opening the dataset…";
  const words = [
    done || total ? amountText : opening,
    rate && `${rate < 10 ? rate.toFixed(1) : count(rate)}/s`,
    left && `about ${duration(left)} left`,
  ];
  const amount = done && total ? { value: done, max: total } : {};
  return h(
    "div.progress",
    h("progress", { ...amount, "aria-label": "Records done" }),
    h("p.muted", words.filter(Boolean).join(" · ")),
  );
}
