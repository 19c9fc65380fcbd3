// The form's fields for a job's options, and the request that they make.

import { h } from "../core/dom.js";
import { checkbox, field, select, textInput } from "../core/parts.js";

const text = (placeholder, attributes) => (name) => textInput(name, { placeholder, ...attributes });
const choice = (usual, others) => (name) => select(name, [["", usual], ...Object.entries(others)]);

const SIZE = { pattern: String.raw`\s*\d+\s*[xX×]\s*\d+\s*`, title: "Such as 256x256" };
// Name, label, control, hint.
const COMMON = [
  ["resize", "Resize", text("Keep the size", SIZE), "Height x width: 256x256."],
  [
    "channel_order",
    "Channel order",
    choice("Not declared", { bgr: "BGR (Caffe)", rgb: "RGB" }),
    "Of raw colour records.",
  ],
  ["on_error", "Bad records", choice("Fail the job", { skip: "Skip and list them" }), ""],
  ["output", "Output file", text("None"), "A path on the server."],
];
const RARE = [
  [
    "color",
    "Colour",
    choice("Default", { native: "As stored", color: "Colour", gray: "Grey" }),
    "For encoded images.",
  ],
  [
    "value_max",
    "Value of white",
    text("From the pixel type", { type: "number", step: "any", min: 0 }),
    "Needed for floats.",
  ],
  ["key", "Array", text("data"), "In an HDF5 or .npz file."],
  [
    "axes",
    "Axes",
    choice("What fits", { chw: "Channels first (chw)", hwc: "Channels last (hwc)" }),
    "Of an array.",
  ],
  [
    "blank",
    "Blank images",
    choice("Ask", { skip: "Leave them out", keep: "Sum them" }),
    "At the end of an array.",
  ],
  ["phase", "Phase", choice("Train", { test: "Test" }), "Picks a net's data layer."],
  ["layer", "Layer", text("By its phase"), "Picks it by name."],
  ["root_folder", "Root folder", text("Looked for"), "Before the paths in a list."],
  [
    "device",
    "Device",
    choice("Automatic", { cpu: "CPU", cuda: "CUDA" }),
    "Where pixels are summed.",
  ],
  [
    "jpeg_decoder",
    "JPEG decoder",
    choice("CPU (exact)", { cuda: "CUDA" }),
    "A GPU's pixels differ slightly.",
  ],
];
const NAMES = [...COMMON, ...RARE].map(([name]) => name);
const DEFAULTS = {
  on_error: "fail",
  phase: "train",
  device: "auto",
  jpeg_decoder: "cpu",
  overwrite: false,
  cache: true,
};

/** Error messages name options by their flags, so each field shows its own. */
const flag = (name) => `--${name.replaceAll("_", "-")}`;

function optionField([name, label, control, hint]) {
  return field([label, " ", name !== "output" && h("code.flag", flag(name))], control(name), hint);
}

export function optionFields() {
  return [
    h("div.fields", COMMON.map(optionField)),
    h(
      "details.more",
      h("summary", "More options"),
      h("div.fields", RARE.map(optionField)),
      checkbox("overwrite", "Overwrite any file at the output's path"),
      checkbox("cache", "Reuse the sums of parts that have not changed", true),
    ),
  ];
}

/** What a request asks for beyond the defaults. */
export function chosenOptions(request) {
  const given = [...NAMES, "overwrite", "cache"].map((name) => [name, request[name]]);
  return Object.fromEntries(
    given.filter(([name, value]) => value != null && value !== "" && value !== DEFAULTS[name]),
  );
}

export function readOptions({ elements }) {
  const typed = Object.fromEntries(NAMES.map((name) => [name, elements[name].value]));
  return chosenOptions({
    ...typed,
    resize: typed.resize.match(/\d+/g)?.map(Number),
    value_max: typed.value_max && Number(typed.value_max),
    overwrite: elements.overwrite.checked,
    cache: elements.cache.checked,
  });
}

export function fillOptions(form, request) {
  const chosen = chosenOptions(request);
  for (const [name, value] of Object.entries(chosen)) {
    const control = form.elements[name];
    if (typeof value === "boolean") control.checked = value;
    else control.value = Array.isArray(value) ? value.join("x") : value;
    control.closest("details")?.setAttribute("open", "");
  }
}

/** Unfolds the options if `message` asks for one that is folded away. */
export function revealOptions(form, message) {
  if ([...RARE, ["overwrite"]].some(([name]) => message.includes(`\`${name}`))) {
    form.querySelector("details.more").open = true;
  }
}

export function optionsText(request) {
  const { output, ...options } = chosenOptions(request);
  const words = Object.entries(options).map(
    ([name, value]) => `${name}: ${Array.isArray(value) ? value.join("x") : value}`,
  );
  return words.join(", ") || "Defaults";
}
