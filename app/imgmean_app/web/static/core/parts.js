// The views share these elements.

import { search } from "./api.js";
import { announce, h } from "./dom.js";
import { capital, moment, relative } from "./format.js";
import { withLabels } from "./options.js";

export const heading = (text, ...beside) =>
  h("div.heading", h("h1", { tabindex: -1 }, text), ...beside);

export const card = (title, ...children) => h("section.card", h("h2", title), ...children);

export const empty = (text, ...children) => h("div.empty", h("p", text), ...children);

export const note = (...children) => h("p.note", ...children);

export const badge = (status) => h("span.badge", { "data-status": status }, capital(status));

export const when = (time) => h("time", { datetime: time, title: moment(time) }, relative(time));

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", "data-key": label, onclick, ...attributes }, label);

/** Shows an error. The message's first line is the cause, and the other lines are the remedy. */
export function problem({ code, message }, ...children) {
  const [cause, ...remedy] = withLabels(message).split("\n");
  return h(
    "div.problem",
    { role: "alert" },
    h("p.cause", cause),
    remedy.map((line) => h("p", line)),
    typeof code === "string" && h("p", h("code.muted", code)),
    ...children,
  );
}

/** Lists names with their values, and skips any value that is not set. */
export function facts(pairs, kind = "rows") {
  const shown = Object.entries(pairs).filter(([, value]) => value != null && value !== false);
  return h(
    `dl.facts.${kind}`,
    shown.map(([name, value]) => h("div", { "data-key": name }, h("dt", name), h("dd", value))),
  );
}

/** Each row is `{ key, cells }`. `kind` is the table's class. */
export function table(kind, columns, rows) {
  const row = ({ key, cells }) =>
    h(
      "tr",
      { "data-key": key },
      cells.map((cell) => h("td", cell)),
    );
  return h(
    `table.${kind}`,
    h(
      "thead",
      h(
        "tr",
        columns.map((name) => h("th", { scope: "col" }, name)),
      ),
    ),
    h("tbody", rows.map(row)),
  );
}

/** Builds a box of limited height, which the keyboard can scroll. */
export const scroller = (label, ...children) =>
  h("div.scroller", { tabindex: 0, role: "group", "aria-label": label }, ...children);

/** Builds links to the next page of the list at `address`, and back to its first. */
export function pager(address, query, nextCursor) {
  const link = (label, cursor) => {
    const href = address + search({ ...Object.fromEntries(query), cursor });
    return h("a.button", { href, "data-key": label }, label);
  };
  const links = [query.has("cursor") && link("Newest"), nextCursor && link("Older", nextCursor)];
  return links.some(Boolean) && h("div.actions", links);
}

/** Wraps a control with its label, and with a hint that a screen reader says after it. */
export function field(label, control, hint) {
  control.id = `field-${control.name}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div.field",
    h("label", { for: control.id }, label),
    control,
    hint && h("p.hint", { id: `${control.id}-hint` }, hint),
  );
}

const AS_TYPED = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

export const textInput = (name, attributes) => h("input", { name, ...AS_TYPED, ...attributes });

export const textLines = (name, attributes) =>
  h("textarea", { name, rows: 2, ...AS_TYPED, ...attributes });

export const select = (name, choices) =>
  h(
    "select",
    { name },
    choices.map(([value, label]) => h("option", { value }, label)),
  );

export const checkbox = (name, label, checked = false) =>
  h("label.check", h("input", { type: "checkbox", name, checked }), label);

/** Builds a row of radio buttons, with the first one selected. */
export function segments(name, legend, choices) {
  const segment = ([value, label], index) =>
    h("label", h("input", { type: "radio", name, value, checked: !index }), h("span", label));
  return h("div.segments", { role: "radiogroup", "aria-label": legend }, choices.map(segment));
}

/** Shows code with a button that copies it. */
export function snippet(name, text) {
  const code = h("code", text);
  async function copy({ currentTarget: pressed }) {
    let isCopied = true;
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // Over plain HTTP to another machine, a browser offers only execCommand.
      getSelection().selectAllChildren(code);
      isCopied = document.execCommand("copy");
    }
    pressed.textContent = isCopied ? "Copied" : "Selected";
    announce(pressed.textContent);
    setTimeout(() => (pressed.textContent = "Copy"), 1500);
  }
  return h("div.snippet", code, button("Copy", copy, { "aria-label": `Copy ${name}` }));
}

/** Shows a modal dialog until it closes, and returns the value that it was closed with. */
export function modal(dialog) {
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

export async function mayDelete(question, consequence) {
  const dialog = h(
    "dialog",
    { "aria-label": question },
    h("h2", question),
    h("p", consequence),
    h(
      "div.actions",
      button("Keep", () => dialog.close()),
      button("Delete", () => dialog.close("delete"), { class: "danger" }),
    ),
  );
  return (await modal(dialog)) === "delete";
}
