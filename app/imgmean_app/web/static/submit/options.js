// This module builds the form's fields for a job's options, and reads a request from them.

import { h } from "../core/dom.js";
import { defaultOf, isList, OPTIONS, optionsNamedIn, valueText } from "../core/options.js";
import { checkbox, field, select, textInput, textLines } from "../core/parts.js";

const NAMES = Object.keys(OPTIONS);
const isCheckbox = (name) => typeof defaultOf(name) === "boolean";

function optionField(name) {
  const { label, hint, choices, placeholder, attributes } = OPTIONS[name];
  if (isCheckbox(name)) return checkbox(name, label, defaultOf(name));
  const control = choices
    ? select(name, Object.entries(choices))
    : (isList(name) ? textLines : textInput)(name, { placeholder, ...attributes });
  return field(label, control, hint);
}

export function optionFields() {
  const common = NAMES.filter((name) => OPTIONS[name].isCommon);
  const rare = NAMES.filter((name) => !OPTIONS[name].isCommon && !isCheckbox(name));
  return [
    h("div.fields", common.map(optionField)),
    h(
      "details.more",
      h("summary", "More options"),
      h("div.fields", rare.map(optionField)),
      NAMES.filter(isCheckbox).map(optionField),
    ),
  ];
}

/** Returns the options in which a request differs from the defaults. */
function chosenOptions(request) {
  const given = NAMES.map((name) => [name, request[name]]);
  return Object.fromEntries(
    given.filter(([name, value]) => value != null && value.length !== 0 && value !== defaultOf(name)),
  );
}

function readControl({ name, type, value, checked }) {
  if (type === "checkbox") return checked;
  if (type === "number") return value && Number(value);
  if (isList(name)) return value.split("\n").filter((line) => line.trim());
  if (name === "nodata" || name === "axes") return value.trim().toLowerCase();
  if (name !== "resize" && name !== "crop") return value;
  const sides = value.match(/\d+/g)?.map(Number);
  return sides?.length === 1 ? sides[0] : sides;
}

export const readOptions = ({ elements }) =>
  chosenOptions(Object.fromEntries(NAMES.map((name) => [name, readControl(elements[name])])));

const unfold = (control) => control.closest("details")?.setAttribute("open", "");

export function fillOptions(form, request) {
  for (const [name, value] of Object.entries(chosenOptions(request))) {
    const control = form.elements[name];
    if (typeof value === "boolean") control.checked = value;
    else control.value = Array.isArray(value) ? value.join(isList(name) ? "\n" : "x") : value;
    unfold(control);
  }
}

/** Opens "More options" if the message names an option that is hidden there. */
export function revealOptions(form, message) {
  for (const name of optionsNamedIn(message)) unfold(form.elements[name]);
}

export function optionsText(request) {
  const words = Object.entries(chosenOptions(request))
    .filter(([name]) => name !== "output")
    .map(([name, value]) => `${OPTIONS[name].label}: ${valueText(name, value)}`);
  return words.join(", ") || "Defaults";
}
