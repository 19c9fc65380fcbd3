// This module holds the page's words for a job's options, and puts them into messages.

// biome-ignore lint/correctness/noUnresolvedImports: routes.py generates this module.
import { LIBRARY_OPTIONS } from "../library-options.js";

export const FRAMEWORKS = {
  caffe: "Caffe",
  torchvision: "torchvision",
  timm: "timm",
  mmengine: "MMEngine",
  opencv: "OpenCV",
  detectron2: "Detectron2",
  albumentations: "Albumentations",
};

const SIZE = {
  pattern: String.raw`\s*\d+\s*([xX×]\s*\d+\s*)?`,
  title: "Examples are 256x256 and 256.",
};

/**
 * The form shows these options in this order. An option with `choices` is a list, in which ""
 * stands for the default. One with a `placeholder` is typed in, and any other is a checkbox.
 * An option whose default is a list takes one value on each line.
 */
export const OPTIONS = {
  resize: {
    label: "Resize",
    hint: "Give height x width, or the shorter side.",
    placeholder: "Keep the size",
    attributes: SIZE,
    isCommon: true,
  },
  crop: {
    label: "Crop",
    hint: "The centre is kept, after any resize.",
    placeholder: "Keep it all",
    attributes: SIZE,
    isCommon: true,
  },
  framework: {
    label: "Framework",
    hint: "Images are resized and cropped as it does.",
    choices: { "": "Any (Caffe's resize)", ...FRAMEWORKS },
    isCommon: true,
  },
  channel_order: {
    label: "Channel order",
    hint: "Raw colour records do not store it.",
    choices: { "": "Not declared", bgr: "BGR (Caffe)", rgb: "RGB" },
    isCommon: true,
  },
  on_error: {
    label: "Bad records",
    choices: { "": "Fail the job", skip: "Skip and list them" },
    isCommon: true,
  },
  output: {
    label: "Output file",
    hint: "The path is on the server.",
    placeholder: "None",
    isCommon: true,
  },
  include: {
    label: "Include",
    hint: "Give one .gitignore pattern a line.",
    placeholder: "All images in the folder",
  },
  exclude: {
    label: "Exclude",
    hint: "An example is *_mask.png.",
    placeholder: "Nothing",
  },
  nodata: {
    label: "Nodata value",
    hint: "Give a number, nan or none.",
    placeholder: "What each file declares",
  },
  pages: {
    label: "TIFF pages",
    hint: "A file may not say what they are.",
    choices: {
      "": "Ask",
      first: "Only the first",
      images: "Each is an image",
      channels: "Each is a channel",
    },
  },
  color: {
    label: "Colour",
    hint: "This applies to encoded images.",
    choices: { "": "Default", native: "As stored", color: "Colour", gray: "Grey" },
  },
  value_max: {
    label: "Value of white",
    hint: "Float pixels need this.",
    placeholder: "From the pixel type",
    attributes: { type: "number", step: "any", min: 0 },
  },
  key: { label: "Array", hint: "Name one in an HDF5 or .npz file.", placeholder: "data" },
  axes: {
    label: "Axes",
    hint: "Give a letter for each, as in nhwc: n is images, c channels and d depth.",
    placeholder: "What fits",
  },
  blank: {
    label: "Blank images",
    hint: "An array may end in them.",
    choices: { "": "Ask", skip: "Leave them out", keep: "Sum them" },
  },
  phase: {
    label: "Phase",
    hint: "This picks a net's data layer.",
    choices: { "": "Train", test: "Test" },
  },
  layer: { label: "Layer", hint: "Name a net's data layer.", placeholder: "By its phase" },
  root_folder: {
    label: "Root folder",
    hint: "The paths in a list start here.",
    placeholder: "Found automatically",
  },
  device: {
    label: "Device",
    hint: "Pixels are summed there.",
    choices: { "": "Automatic", cpu: "CPU", cuda: "CUDA" },
  },
  jpeg_decoder: {
    label: "JPEG decoder",
    hint: "A GPU's pixels differ slightly.",
    choices: { "": "CPU (exact)", cuda: "CUDA" },
  },
  overwrite: { label: "Overwrite any file at the output's path" },
  cache: { label: "Reuse the sums of parts that have not changed" },
};

/** The form has these fields too, and the service's messages may name them. */
export const OTHER_LABELS = {
  source: "Path",
  cron: "Cron expression",
  timezone: "Time zone",
  on_change: "When the dataset changes",
  settle_seconds: "Quiet time",
};

export const PREVIEW_OPTIONS = Object.keys(LIBRARY_OPTIONS).filter(
  (name) => LIBRARY_OPTIONS[name].for_preview,
);

export const defaultOf = (name) => (name === "cache" ? true : LIBRARY_OPTIONS[name]?.default);

export const isList = (name) => Array.isArray(defaultOf(name));

/** Returns an option's value as the form shows it. */
export function valueText(name, value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) {
    return isList(name) ? value.map((each) => `“${each}”`).join(" ") : value.join("x");
  }
  return OPTIONS[name]?.choices?.[value === defaultOf(name) ? "" : value] ?? String(value);
}

const labelOf = (name) => OPTIONS[name]?.label ?? OTHER_LABELS[name];
const NAMES = Object.keys({ ...OPTIONS, ...OTHER_LABELS }).join("|");
// The library writes: pass `key` with ..., pass `on_error="skip"`, or pass `overwrite=True`.
const MENTION = new RegExp(
  String.raw`(\b[Pp]ass )?\x60(${NAMES})(?:="([^"\x60]*)"|=(True))?\x60( with\b)?`,
  "g",
);
// The API starts each complaint about a request with its place, such as "body.cron: ".
const PLACE = new RegExp(String.raw`^(?:body|query)(?:\.(${NAMES})(?:\.\S+)?)?: `, "gm");

function mentionInWords(_, pass, name, value, isTicked, withWord) {
  const verb = isTicked ? "Tick " : "Set ";
  return [
    pass && (pass === "Pass " ? verb : verb.toLowerCase()),
    `“${labelOf(name)}”`,
    value && ` to “${valueText(name, value)}”`,
    withWord && (pass && !value ? " to" : withWord),
  ].join("");
}

/** Rewrites a message of the service, so that it names each option as the form does. */
export const withLabels = (message) =>
  message
    .replace(MENTION, mentionInWords)
    .replace(PLACE, (_, name) => (name ? `${labelOf(name)}: ` : ""))
    .replace(
      /([Pp])ass fewer `workers`/g,
      (_, first) => `${first === "P" ? "Give" : "give"} the service fewer reader processes`,
    );

/** Returns the names of the options that a message of the service mentions. */
export const optionsNamedIn = (message) =>
  [...message.matchAll(MENTION)].map((match) => match[2]).filter((name) => name in OPTIONS);
