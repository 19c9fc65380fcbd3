// This module builds the form's fields for when a schedule runs, and describes their values.

import { h } from "../core/dom.js";
import { OTHER_LABELS as LABELS } from "../core/options.js";
import { checkbox, field, select, textInput } from "../core/parts.js";

const CRONS = new Map([
  ["0 * * * *", "Every hour"],
  ["0 2 * * *", "Every day at 02:00"],
  ["0 2 * * 1", "Every Monday at 02:00"],
]);

export function timingFields() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
  const settle = textInput("settle_seconds", {
    type: "number",
    step: "any",
    min: 0,
    value: 60,
    required: true,
  });
  return h(
    "div.timing.stack",
    checkbox("on_change", LABELS.on_change, true),
    h(
      "div.fields",
      field("At fixed times", select("repeat", [["", "Never"], ...CRONS, ["custom", "Custom…"]])),
      field(LABELS.timezone, textInput("timezone", { value: zone, required: true })),
      field(
        LABELS.cron,
        textInput("cron", { placeholder: "30 4 * * 1-5", required: true }),
        "Give minute, hour, day, month and weekday.",
      ),
    ),
    field(LABELS.settle_seconds, settle, "Writes must first pause for this many seconds."),
  );
}

/** Shows only the fields that apply, and disables the others so the browser skips their checks. */
export function arrangeTiming(form) {
  const { on_change: onChange, repeat, mode } = form.elements;
  const isScheduled = mode.value === "schedule";
  form.querySelector(".timing").hidden = !isScheduled;
  const needed = {
    settle_seconds: true,
    cron: repeat.value === "custom",
    timezone: repeat.value !== "",
  };
  for (const [name, isNeeded] of Object.entries(needed)) {
    form.elements[name].disabled = !(isScheduled && isNeeded);
    form.elements[name].closest(".field").hidden = !isNeeded;
  }
  const neverRuns = isScheduled && !onChange.checked && !repeat.value;
  repeat.setCustomValidity(neverRuns ? "Choose a time, or run when the dataset changes." : "");
}

export function readTiming({ elements }) {
  const { on_change: onChange, settle_seconds: settle, repeat, cron, timezone } = elements;
  return {
    on_change: onChange.checked,
    settle_seconds: Number(settle.value),
    ...(repeat.value && {
      cron: repeat.value === "custom" ? cron.value.trim() : repeat.value,
      timezone: timezone.value.trim(),
    }),
  };
}

export function fillTiming({ elements }, request) {
  const cron = request.cron ?? "";
  elements.on_change.checked = request.on_change;
  elements.settle_seconds.value = request.settle_seconds;
  elements.repeat.value = !cron || CRONS.has(cron) ? cron : "custom";
  elements.cron.value = cron;
  elements.timezone.value = request.timezone;
}

export function timingText({ cron, timezone, on_change: onChange }) {
  const times = cron && `${CRONS.get(cron) ?? `Cron ${cron}`} (${timezone})`;
  if (!times) return "When it changes";
  return onChange ? `${times}, and when it changes` : times;
}
