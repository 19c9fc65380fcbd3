// This view shows one job: first its progress, and then its result or its error.

import { call } from "../core/api.js";
import { announce, h, patch } from "../core/dom.js";
import { baseName, counted, kindText, moment, sourceText } from "../core/format.js";
import { live } from "../core/live.js";
import { optionsNamedIn } from "../core/options.js";
import { badge, button, card, empty, facts, heading, mayDelete, problem } from "../core/parts.js";
import { isUnfinished, progress } from "../core/progress.js";
import { resultCards } from "../result/result.js";
import { optionsText } from "../submit/options.js";

function details({ id, request, result, schedule, ...job }) {
  const code = (text) => text && h("code", text);
  return card(
    "Details",
    facts({
      Dataset: code(result?.source ?? sourceText(request.source)),
      Kind: result && kindText(result),
      "Paths start at": code(result?.base),
      Options: optionsText(request),
      "Output file": code(request.output),
      Schedule: schedule && h("a", { href: `#/schedules/${schedule}` }, "Open its schedule"),
      Submitted: moment(job.created_at),
      Finished: job.finished_at && moment(job.finished_at),
      Device: result?.device.toUpperCase(),
      "Decoded on the GPU": result?.gpu_decoded > 0 && counted(result.gpu_decoded, "image"),
      "From the cache": result?.reused > 0 && counted(result.reused, "record"),
      Fingerprint: code(result?.fingerprint),
      Job: code(id),
    }),
  );
}

function statusPanel(job) {
  if (isUnfinished(job)) return card("Progress", progress(job));
  if (job.error) {
    const namesAnOption = optionsNamedIn(job.error.message).length > 0;
    const hint = h("p.hint", "Set options with “Edit and run again”.");
    return [problem(job.error), namesAnOption && hint];
  }
  return job.status === "cancelled" && empty("This job was cancelled, and wrote nothing.");
}

export function jobView(main, { id, signal }) {
  const [top, result, bottom] = [h("div.stack"), h("div.stack"), h("div")];
  const [status, actions] = [h("span"), h("div.actions")];
  const title = heading("Job", status, actions);
  const path = `v1/jobs/${id}`;
  let shownStatus;

  const cancel = () => call(`${path}/cancel`, { method: "POST" });

  async function remove() {
    const consequence = "Its stored result goes with it. An output file that it wrote stays.";
    if (!(await mayDelete("Delete this job?", consequence))) return;
    await call(path, { method: "DELETE" });
    leaveFor("#/jobs");
  }

  const { notices, act, leaveFor } = live(signal, async () => {
    // The service answers as soon as the job ends, so the page needs almost no pause.
    const job = await call(shownStatus ? `${path}?wait=0.6` : path, { signal });
    const name = baseName(job.request.source);
    const again = h(job.error ? "a.button.primary" : "a.button", { href: `#/?job=${id}` });
    again.append("Edit and run again");
    patch(title.firstChild, name);
    patch(status, badge(job.status));
    patch(
      actions,
      isUnfinished(job) ? button("Cancel", act(cancel)) : [again, button("Delete", act(remove))],
    );
    patch(top, statusPanel(job));
    patch(bottom, details(job));
    if (job.status !== shownStatus) {
      if (job.result) result.replaceChildren(...resultCards(job, signal));
      if (shownStatus) announce(`Job ${job.status}`);
      document.title = `${name}: ${job.status} · imgmean`;
      shownStatus = job.status;
    }
    return isUnfinished(job) && 0.1;
  });

  main.append(title, notices, top, result, bottom);
}
