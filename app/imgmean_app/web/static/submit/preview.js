// This panel describes the chosen dataset, and shows a few of its images.

import { call, search } from "../core/api.js";
import { announce, h, patch } from "../core/dom.js";
import { count, kindText, orderText, shapeText } from "../core/format.js";
import { PREVIEW_OPTIONS, withLabels } from "../core/options.js";
import { empty, facts, note, problem } from "../core/parts.js";

function thumbnail({ key, label, shape, thumbnail: src }) {
  const about = [key, shapeText(shape), label != null && `label ${label}`].filter(Boolean);
  const isSmall = Math.max(...shape.slice(1)) <= 64;
  return h(
    "figure",
    { title: about.join("\n") },
    h(isSmall ? "img.crisp" : "img", { src, alt: about.join(", ") }),
    h("figcaption", { "aria-hidden": "true" }, key),
  );
}

function advice({ format, samples, bad_samples: bad }, request) {
  const sizes = new Set(samples.map(({ shape }) => shape.slice(1).join()));
  // Image files with no colours hold bands, whose order nobody needs to declare.
  const isUndeclared =
    !format.startsWith("image ") &&
    samples.some(
      ({ shape, channel_order: order }) => order === "unknown" && [3, 4].includes(shape[0]),
    );
  const fault = bad.length > 0 && `Record "${bad[0].key}" ${bad[0].reason}.`;
  const remedy = 'A job fails on this record, unless you pass `on_error="skip"`.';
  return [
    sizes.size > 1 &&
      !(request.crop || Array.isArray(request.resize)) &&
      note(
        `The images differ in size. Set “${request.resize ? "Crop" : "Resize"}” for a mean image, `,
        "or get only channel values.",
      ),
    isUndeclared &&
      note(
        "These records do not say their channel order, and are shown as BGR. ",
        "Set “Channel order” to the one that looks right.",
      ),
    fault &&
      (request.on_error
        ? note(`${withLabels(fault)} It will be skipped.`)
        : problem({ message: `${fault}\n${remedy}` })),
  ];
}

function described(preview, request) {
  const distinct = (of) => [...new Set(preview.samples.map(of))].join(", ") || null;
  const about = {
    Kind: kindText(preview),
    Records: preview.records == null ? "Not counted" : count(preview.records),
    Shape: preview.shape ? shapeText(preview.shape) : preview.samples.length > 0 && "Varies",
    Pixels: distinct((sample) => sample.pixel_type),
    Order: distinct((sample) => orderText(sample.channel_order)),
  };
  return [
    facts(about, "tiles"),
    h("div.thumbnails", preview.samples.map(thumbnail)),
    advice(preview, request),
  ];
}

/** Returns the panel's `element`, and `update`, which takes the form's request after a change. */
export function previewPanel(signal, onProblem) {
  const element = h("div.stack");
  let [shownQuery, preview, latest] = [null, null, null];
  let superseded = new AbortController();
  signal.addEventListener("abort", () => superseded.abort());

  async function update(request) {
    latest = request;
    const options = Object.fromEntries(PREVIEW_OPTIONS.map((name) => [name, request[name]]));
    const query = request.source && search({ source: request.source, ...options });
    if (query === shownQuery) return preview && patch(element, described(preview, request));
    superseded.abort();
    superseded = new AbortController();
    const mine = superseded.signal;
    // An earlier preview stays visible, dimmed, while the new one loads.
    if (query && !preview) patch(element, empty("Looking…"));
    [shownQuery, preview, element.ariaBusy] = [query, null, query ? "true" : null];
    if (!query) return patch(element, empty("Pick a dataset to see what it holds."));
    try {
      preview = await call(`v1/preview${query}`, { signal: mine });
      patch(element, described(preview, latest));
      announce(`Preview: ${kindText(preview)}`);
    } catch (error) {
      if (mine.aborted) return;
      shownQuery = null; // The next change tries again, since the dataset may have been fixed.
      patch(element, problem(error));
      onProblem(error);
    }
    element.ariaBusy = null;
  }

  return { element, update };
}
