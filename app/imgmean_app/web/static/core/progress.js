// How far a running job is, how fast it goes and how long it still needs.

import { now } from "./api.js";
import { h } from "./dom.js";
import { count, counted, duration } from "./format.js";

export const isUnfinished = (job) => ["queued", "running"].includes(job.status);

// For each running job, the steps of its progress as we saw them: the first and the latest.
const sightings = new Map();

/** Records a second, and seconds left. Progress moves in steps, so both count from the last. */
function pace({ id, started_at: startedAt, progress: { done, total } }) {
  const step = { done, time: now() };
  let seen = sightings.get(id);
  if (!seen || done < seen.latest.done) seen = { latest: step };
  else if (done > seen.latest.done) seen = { first: seen.first ?? step, latest: step };
  sightings.set(id, seen);
  const { first, latest } = seen;
  // The first step may be all that the cache held, which says nothing about the rest.
  const from = first && first !== latest ? first : { done: 0, time: Date.parse(startedAt) };
  const rate = (1000 * (latest.done - from.done)) / (latest.time - from.time);
  if (!(rate > 0 && rate < Infinity)) return {};
  const left = total && (total - done) / rate - (step.time - latest.time) / 1000;
  return { rate, left: total ? Math.max(1, Math.ceil(left)) : null };
}

export function progress(job) {
  if (job.status === "queued") return h("p.muted", job.waiting ?? "Waiting for its turn.");
  const { done, total } = job.progress;
  const { rate, left } = pace(job);
  const amountText = total
    ? `${count(done)} of ${counted(total, "record")}`
    : counted(done, "record");
  const words = [
    done || total ? amountText : "Opening the dataset…",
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
