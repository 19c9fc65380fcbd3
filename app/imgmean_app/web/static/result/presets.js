// This module shows each framework's values as the report gives them, or why it leaves them out.

import { h } from "../core/dom.js";
import { orderText } from "../core/format.js";
import { FRAMEWORKS, optionsNamedIn, withLabels } from "../core/options.js";
import { card, note, snippet } from "../core/parts.js";
import { isColor } from "./planes.js";

const titleOf = (name) => FRAMEWORKS[name] ?? name;
const entry = (name, about, body) =>
  h("div", h("h3", titleOf(name), " ", h("span.muted", about)), body);

// The stored reports of older jobs leave presets out without saying why.
const lacksReasons = ({ presets, presets_left_out: reasons = {} }) =>
  !(presets.torchvision || reasons.torchvision);

/** Says whether a preset is left out until the channel order is declared. */
export function lacksOrder(report) {
  if (lacksReasons(report)) {
    return report.channel_order === "unknown" && isColor(report.channel_mean.length);
  }
  return Object.values(report.presets_left_out ?? {})
    .flatMap(optionsNamedIn)
    .includes("channel_order");
}

function given([name, { order, range, snippet: text }]) {
  const parts = [order === "unknown" ? "stored order" : orderText(order), range];
  const convention = parts.join(", ").replace("stored order, as stored", "as stored");
  return entry(name, convention, snippet(titleOf(name), text));
}

const leftOut = ([name, reason]) =>
  entry(name, "left out", note(withLabels(reason).replaceAll("\n", " ")));

function olderAdvice(report) {
  const missing = [
    lacksOrder(report) && "“Channel order”",
    !report.value_max && "“Value of white”",
  ].filter(Boolean);
  return (
    missing.length > 0 &&
    note(`For torchvision and others, run the job again and set ${missing.join(" and ")}.`)
  );
}

export function presetsCard(report) {
  const chosen = report.options.framework;
  const wanted = (all = {}) => Object.entries(all).filter(([name]) => !chosen || name === chosen);
  return card(
    "For your framework",
    wanted(report.presets).map(given),
    wanted(report.presets_left_out).map(leftOut),
    lacksReasons(report) && olderAdvice(report),
  );
}
