// This form starts a job or a schedule. With ?job=ID or ?schedule=ID it is filled from that one.

import { call } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { sourcePattern } from "../core/format.js";
import { OTHER_LABELS } from "../core/options.js";
import { button, card, field, heading, problem, segments, textInput } from "../core/parts.js";
import { fillOptions, optionFields, readOptions, revealOptions } from "../submit/options.js";
import { pickDataset } from "../submit/picker.js";
import { previewPanel } from "../submit/preview.js";
import { arrangeTiming, fillTiming, readTiming, timingFields } from "../submit/timing.js";

const TYPING_PAUSE_MS = 400;
const MODES = [
  ["now", "Once, now"],
  ["schedule", "On a schedule"],
];
let draft = {}; // The draft keeps what was typed while the user visits another view.

export function submitView(main, { query, signal }) {
  const source = textInput("source", { required: true, placeholder: "imagenet/train_lmdb" });
  const sourceField = field(OTHER_LABELS.source, source, "The path is on the server.");
  const [notices, run] = [h("div"), h("button.primary")];
  const preview = previewPanel(signal, ({ message }) => revealOptions(form, message));
  const form = h(
    "form.submit",
    { onsubmit, oninput },
    card("Dataset", h("div.source", sourceField, button("Browse…", browse))),
    card("Preview", preview.element),
    card("Options", optionFields()),
    card("Run", segments("mode", "When", MODES), timingFields(), notices, run),
  );
  const isScheduled = () => form.elements.mode.value === "schedule";
  const request = () => ({ source: source.value, ...readOptions(form) });
  let [typing, isSending] = [null, false];
  signal.addEventListener("abort", () => clearTimeout(typing));

  function fail(error) {
    if (signal.aborted) return;
    patch(notices, problem(error));
    revealOptions(form, error.message);
    notices.scrollIntoView({ block: "nearest" }); // The user may have pressed Enter far above.
  }

  function update(delay = 0) {
    arrangeTiming(form);
    run.textContent = isScheduled() ? "Create schedule" : "Compute mean";
    draft = request();
    clearTimeout(typing);
    typing = setTimeout(() => preview.update(request()), delay);
  }

  function oninput(event) {
    patch(notices);
    update(event instanceof InputEvent ? TYPING_PAUSE_MS : 0);
  }

  async function browse() {
    source.value = (await pickDataset(source.value, signal).catch(fail)) || source.value;
    source.scrollLeft = source.scrollWidth; // The end of a long path matters most.
    if (!signal.aborted) update();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    const [kind, timing] = isScheduled() ? ["schedules", readTiming(form)] : ["jobs", {}];
    try {
      const body = { ...request(), ...timing };
      const { id } = await call(`v1/${kind}`, { method: "POST", body, signal });
      draft = {};
      location.hash = `#/${kind}/${id}`;
    } catch (error) {
      fail(error);
      isSending = false;
    }
  }

  function fill(given) {
    source.value = sourcePattern(given.source ?? "");
    fillOptions(form, given);
    update();
  }

  // This call also finds out whether a token is needed.
  async function showRoots() {
    const names = (await call("v1/folders", { signal })).entries.map((root) => root.name);
    const start = names.length > 1 ? "at the first" : "there";
    const hint = `Under ${names.join(", ")}. Relative paths start ${start}.`;
    sourceField.querySelector(".hint").textContent = hint;
  }

  async function copyFrom(kind) {
    const path = `v1/${kind}s/${encodeURIComponent(query.get(kind))}`;
    const { request: copied, error } = await call(path, { signal });
    if (kind === "schedule") fillTiming(form, copied);
    fill({ ...copied, channel_order: query.get("channel_order") ?? copied.channel_order });
    if (error) revealOptions(form, error.message);
  }

  const original = ["job", "schedule"].find((kind) => query.has(kind));
  if ([original, query.get("mode")].includes("schedule")) form.elements.mode.value = "schedule";
  main.append(heading("Compute a mean"), form);
  fill(original ? {} : draft);
  showRoots().catch(fail);
  if (original) copyFrom(original).catch(fail);
}
