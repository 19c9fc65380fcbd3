// This view shows one schedule: its status, its latest mean, the mean's history, and its runs.

import { call, search } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { baseName, count, decimal, moment, signed, sourceText } from "../core/format.js";
import { BUSY_SECONDS, IDLE_SECONDS, live } from "../core/live.js";
import { withLabels } from "../core/options.js";
import {
  badge,
  button,
  card,
  facts,
  heading,
  mayDelete,
  note,
  pager,
  problem,
  table,
  when,
} from "../core/parts.js";
import { isUnfinished, progress } from "../core/progress.js";
import { driftChart } from "../result/chart.js";
import { resultOverview } from "../result/result.js";
import { optionsText } from "../submit/options.js";
import { timingText } from "../submit/timing.js";
import { outcome } from "./jobs.js";
import { nextRun, pauseButton } from "./schedules.js";

const RUNS_SHOWN = 50;
const TRIGGERS = {
  created: "First run",
  cron: "On time",
  change: "Dataset changed",
  manual: "By hand",
  retry: "Retry",
};

function changeText({ change, published }) {
  if (!change) return null;
  if (published === false && !change.count) return "No change";
  const largest = change.channel_mean?.reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a));
  const words = [
    change.count &&
      `${signed(count(change.count))} image${Math.abs(change.count) === 1 ? "" : "s"}`,
    largest != null && `mean ${signed(decimal(largest, 3))}`,
  ];
  return words.filter(Boolean).join(", ");
}

function runRow(job) {
  const cells = [
    [
      h("a", { href: `#/jobs/${job.id}` }, moment(job.created_at)),
      job.trigger && h("span.tag", TRIGGERS[job.trigger] ?? job.trigger),
    ],
    badge(job.status),
    outcome(job),
    changeText(job),
  ];
  return { key: job.id, cells };
}

function statusPanel(schedule, jobs) {
  const { request, error, waiting, computed_at: computedAt } = schedule;
  const running = jobs.find(isUnfinished);
  const times = {
    Computed: computedAt ? when(computedAt) : "Not yet",
    "Next run": nextRun(schedule),
    Runs: timingText(request),
  };
  const about = {
    Dataset: h("code", sourceText(request.source)),
    Options: optionsText(request),
    "Quiet time": `${count(request.settle_seconds)} s`,
    "Output file": request.output && h("code", request.output),
    "Latest files": computedAt && h("code", `/v1/schedules/${schedule.id}/files/NAME`),
  };
  return [
    error && problem(error, computedAt && h("p", "The last good mean is still the one served.")),
    h(
      "div.card",
      { "data-key": "status" },
      facts(times, "tiles"),
      facts(about),
      running ? progress(running) : waiting && note(withLabels(waiting)),
    ),
  ];
}

export function scheduleView(main, { id, query, signal }) {
  const [top, latest, runs] = [h("div.stack"), h("div.stack"), h("div.stack")];
  const chart = h("div.stack", h("p")); // An empty element would have no width to draw in.
  const [status, actions] = [h("span"), h("div.actions")];
  const title = heading("Schedule", status, actions);
  const history = h(
    "div.stack",
    { hidden: true },
    card("Channel means", chart),
    h("h2", "Runs"),
    runs,
  );
  const path = `v1/schedules/${id}`;
  let [shownJob, shownRuns] = [null, []];

  const drawChart = () => patch(chart, driftChart(shownRuns, chart.clientWidth));
  addEventListener("resize", drawChart, { signal });

  const runNow = () => call(`${path}/run`, { method: "POST" });

  async function remove() {
    const consequence = "It will not run again. Its jobs and its output file stay.";
    if (!(await mayDelete("Delete this schedule?", consequence))) return;
    await call(path, { method: "DELETE" });
    leaveFor("#/schedules");
  }

  async function showLatest(jobId) {
    const job = await call(`v1/jobs/${jobId}`, { signal });
    const link = h("a", { href: `#/jobs/${jobId}` }, "Snippets, labels and more");
    patch(latest); // The viewer keeps its own settings, so it is replaced, not patched.
    latest.append(h("div.heading", h("h2", "Latest mean"), link), resultOverview(job, signal));
    shownJob = jobId;
  }

  const { notices, act, leaveFor } = live(signal, async () => {
    const asked = search({ cursor: query.get("cursor"), limit: RUNS_SHOWN });
    const schedule = await call(path, { signal });
    const page = await call(`${path}/jobs${asked}`, { signal });
    const name = baseName(schedule.request.source);
    document.title = `${name}: ${schedule.status} · imgmean`;
    patch(title.firstChild, name);
    patch(status, badge(schedule.status));
    patch(
      actions,
      button("Run now", act(runNow)),
      pauseButton(schedule, act),
      h("a.button", { href: `#/?schedule=${id}` }, "Edit a copy"),
      button("Delete", act(remove)),
    );
    patch(top, statusPanel(schedule, page.items));
    history.hidden = !page.items.length;
    shownRuns = page.items;
    drawChart();
    patch(
      runs,
      table("list.runs", ["Run", "Status", "Details", "Change"], page.items.map(runRow)),
      pager(`#/schedules/${id}`, query, page.next_cursor),
    );
    if (schedule.latest_job && schedule.latest_job !== shownJob)
      await showLatest(schedule.latest_job);
    const isBusy = schedule.current_job || page.items.some(isUnfinished) || !page.items.length;
    return isBusy ? BUSY_SECONDS : IDLE_SECONDS;
  });

  main.append(title, notices, top, latest, history);
}
