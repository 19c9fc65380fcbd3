// This chart shows how a schedule's channel means have moved from run to run.

import { h } from "../core/dom.js";
import { channelName, decimal, moment, signed } from "../core/format.js";
import { empty } from "../core/parts.js";

const HEIGHT = 220;
const MARGIN = { top: 12, right: 12, bottom: 28, left: 58 };
const MAX_LINES = 6;
// Channels often move together, so each line must stay visible under the lines drawn over it.
const DASHES = ["none", "12 6", "3 6"];

/** Returns round values that span `least` to `greatest`. */
function ticks(least, greatest) {
  if (least === greatest) return [-1, 0, 1];
  const rough = (greatest - least) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  const [first, last] = [Math.floor(least / step), Math.ceil(greatest / step)];
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}

/** Takes `jobs` newest first. It plots changes, since the means lie far apart and move little. */
export function driftChart(jobs, width) {
  const good = jobs.filter((job) => job.result);
  const { channel_mean: latest, channel_order: order } = good[0]?.result ?? {};
  const runs = good.filter(({ result }) => result.channel_mean.length === latest.length).reverse();
  if (runs.length < 2) return empty("The chart appears after the second good run.");

  const lines = latest.slice(0, MAX_LINES).map((_, channel) => {
    const means = runs.map(({ result }) => result.channel_mean[channel]);
    const color = /^(rgb|bgr)/.test(order) ? order[channel] : String(channel);
    const name = channelName(order, channel);
    return { name, color, means, changes: means.map((mean) => mean - means[0]) };
  });
  const changes = lines.flatMap((line) => line.changes);
  const levels = ticks(Math.min(...changes), Math.max(...changes));
  const [left, right, bottom] = [MARGIN.left, width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = (run) => left + ((right - left) * run) / (runs.length - 1);
  const y = (change) =>
    bottom - ((bottom - MARGIN.top) * (change - levels[0])) / (levels.at(-1) - levels[0]);
  const timeOf = (run) => moment(runs.at(run).finished_at);

  const level = (value) => [
    h(value ? "line" : "line.zero", { x1: left, x2: right, y1: y(value), y2: y(value) }),
    h("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, signed(decimal(value, 3))),
  ];
  const line = ({ name, color, means, changes }, index) =>
    h(
      "g",
      { "data-color": color },
      h("polyline", {
        points: changes.map((change, run) => `${x(run)},${y(change)}`).join(" "),
        "stroke-dasharray": DASHES[index % DASHES.length],
      }),
      changes.map((change, run) =>
        h(
          "circle",
          { cx: x(run), cy: y(change), r: 3.5 },
          h("title", `${name}: ${decimal(means[run])}, ${timeOf(run)}`),
        ),
      ),
    );
  const key = ({ name, color, means, changes }) =>
    h(
      "li",
      { "data-color": color },
      `${name}: ${decimal(means.at(-1))} `,
      h("span.muted", `(${signed(decimal(changes.at(-1), 3))})`),
    );

  const caption = `Change of each channel's mean over ${runs.length} runs, from the first of them.`;
  return [
    h(
      "svg.chart",
      { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": caption },
      levels.map(level),
      h("text", { x: width < 480 ? 0 : left, y: HEIGHT - 4 }, timeOf(0)),
      h("text", { x: right, y: HEIGHT - 4, "text-anchor": "end" }, timeOf(-1)),
      lines.map(line),
    ),
    h("ul.legend", lines.map(key)),
    h(
      "p.hint",
      caption,
      latest.length > MAX_LINES && ` The first ${MAX_LINES} channels are shown.`,
    ),
  ];
}
