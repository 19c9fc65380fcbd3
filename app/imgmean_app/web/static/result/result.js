// This module shows a job's result.

import { fetchFile } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { channelName, count, counted, duration, orderText, shapeText } from "../core/format.js";
import { withLabels } from "../core/options.js";
import { card, facts, note, problem, scroller, table } from "../core/parts.js";
import { meanImageCard } from "./mean-image.js";
import { presetsCard } from "./presets.js";

const FILES = {
  "mean.binaryproto": "For Caffe",
  "mean.npy": "For NumPy",
  "mean.png": "To look at",
  "report.json": "All the values",
};
const MAX_ROWS_UNSCROLLED = 16; // The 13 bands of a Sentinel-2 tile are seen at once.
const MAX_ROWS = 1000;

function summary(report) {
  const nodata = (report.nodata_values ?? []).reduce((sum, each) => sum + each, 0);
  const never = report.never_valid_pixels;
  const about = {
    Images: count(report.count),
    Skipped: report.skipped > 0 && count(report.skipped),
    Shape: report.shape ? shapeText(report.shape) : "Varies",
    Pixels: report.pixel_type,
    Order: orderText(report.channel_order),
    Time: duration(report.seconds),
  };
  const notes = [
    ...report.notes.map(withLabels),
    nodata && `Left out as nodata: ${counted(nodata, "value")}.`,
    never && `Never valid, so filled with the channel's mean: ${counted(never, "pixel")}.`,
    report.gray_as_color && `${counted(report.gray_as_color, "grey image")} counted as colour.`,
    report.alpha_dropped && `Alpha was dropped from ${counted(report.alpha_dropped, "image")}.`,
    report.passed_over && `Hidden or not images, so left out: ${count(report.passed_over)}.`,
  ];
  return h(
    "div.card",
    facts(about, "tiles"),
    notes.filter(Boolean).map((text) => note(text)),
  );
}

/** Builds a table that scrolls if it is long, and is cut if it is very long. */
function longTable(title, kind, columns, rows) {
  const shown = table(
    kind,
    columns,
    rows.slice(0, MAX_ROWS).map((cells) => ({ cells })),
  );
  return [
    rows.length > MAX_ROWS_UNSCROLLED ? scroller(title, shown) : shown,
    rows.length > MAX_ROWS &&
      h("p.hint", `These are the first ${count(MAX_ROWS)} of ${count(rows.length)} in report.json.`),
  ];
}

function channels(report) {
  const { channel_mean: means, channel_std: stds, channel_order: order } = report;
  const gaps = report.nodata_values ?? [];
  const columns = ["Channel", "Mean", "Std", ...(gaps.length ? ["Nodata"] : [])];
  const rows = means.map((mean, at) => [
    channelName(order, at),
    mean.toPrecision(6),
    stds[at].toPrecision(6),
    ...(gaps.length ? [count(gaps[at])] : []),
  ]);
  return card(
    ["Channels ", rows.length > 4 && h("span.muted", rows.length)],
    longTable("Channels", "numbers", columns, rows),
  );
}

function downloads({ id, result }, signal) {
  const notices = h("div");
  // A plain link would not carry the token.
  const save = (name) => async () => {
    try {
      const href = URL.createObjectURL(await fetchFile(`v1/jobs/${id}/files/${name}`, signal));
      h("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      patch(notices);
    } catch (error) {
      patch(notices, problem(error));
    }
  };
  const link = (name) =>
    h(
      "button",
      { type: "button", onclick: save(name), "aria-label": `Download ${name}` },
      h("code", name),
      h("span.hint", FILES[name]),
    );
  const names = result.shape ? Object.keys(FILES) : ["report.json"];
  return card("Download", h("div.downloads", names.map(link)), notices);
}

/** Lists `amounts`. The report gives only the sum of the other amounts, which is `leftOut`. */
function counts(title, columns, amounts, leftOut, describe = (name) => name) {
  const entries = Object.entries(amounts);
  if (!entries.length) return null;
  const max = Math.max(...Object.values(amounts));
  const bar = (value) => h("progress", { value, max, "aria-hidden": "true" });
  const rows = entries.map(([name, amount]) => [describe(name), bar(amount), count(amount)]);
  const [key, unit] = columns.map((name) => name.toLowerCase());
  const others = `${count(leftOut ?? 0)} of the ${unit}, with other ${key}s`;
  return card(
    [title, " ", h("span.muted", `${leftOut ? "over " : ""}${count(entries.length)}`)],
    longTable(title, "counts", [columns[0], h("span.unseen", "Share"), columns[1]], rows),
    leftOut > 0 && h("p.hint", `The report cuts this list, and leaves out ${others}.`),
  );
}

function skippedRecords({ skipped, skipped_records: records }) {
  if (!skipped) return null;
  const rows = records.map(({ key, reason }) => [h("code", key), withLabels(reason)]);
  return card(
    ["Skipped records ", h("span.muted", count(skipped))],
    longTable("Skipped records", "skipped", ["Record", "Reason"], rows),
    skipped > records.length && h("p.hint", `These are the first ${records.length}.`),
  );
}

/** Shows the mean image beside its numbers and files. */
export function resultOverview(job, signal) {
  const beside = [summary(job.result), channels(job.result), downloads(job, signal)];
  return h("div.overview", meanImageCard(job, signal), h("div.stack", beside));
}

export function resultCards(job, signal) {
  const report = job.result;
  const breakdowns = [
    counts("Labels", ["Label", "Images"], report.labels, report.labels_left_out),
    Object.keys(report.shapes).length > 1 &&
      counts("Shapes", ["Shape", "Images"], report.shapes, report.shapes_left_out, (name) =>
        shapeText(name.split("x")),
      ),
    counts("Boxes", ["Label", "Boxes"], report.boxes, report.boxes_left_out),
  ];
  const cards = [
    resultOverview(job, signal),
    skippedRecords(report),
    presetsCard(report),
    h("div.breakdowns", breakdowns),
  ];
  return cards.filter(Boolean);
}
