// This dialog lets the user browse the service's folders and pick a dataset.

import { call, search } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { bytes } from "../core/format.js";
import { button, modal, problem, textInput } from "../core/parts.js";

/** Returns the chosen path, or "". The dialog opens in the folder that holds `near`, if any. */
export async function pickDataset(near, signal) {
  const list = (query) => call(`v1/folders${search(query)}`, { signal });
  const [place, notices, entries] = [h("p.place"), h("div"), h("div.entries", { onkeydown })];
  const filter = textInput("contains", {
    type: "search",
    placeholder: "Filter by name",
    "aria-label": "Filter by name",
    oninput: () => open(folder.path, filter.value),
  });
  const up = button("Up", () => open(folder.parent));
  const useFolder = button("Use this folder", () => dialog.close(folder.path));
  const dialog = h(
    "dialog.picker",
    { "aria-label": "Pick a dataset" },
    h("h2", "Pick a dataset"),
    h("div.row", up, place),
    filter,
    notices,
    entries,
    h(
      "div.actions",
      button("Cancel", () => dialog.close()),
      useFolder,
    ),
  );
  let folder;
  let asked = 0;

  function onkeydown(event) {
    const buttons = [...entries.querySelectorAll("button:enabled")];
    const index = buttons.indexOf(event.target);
    const next = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: buttons.length - 1 };
    if (!(event.key in next)) return;
    event.preventDefault();
    buttons[next[event.key]]?.focus();
  }

  function entry({ name, path, kind, size }) {
    const onclick = () => (kind === "folder" ? open(path) : dialog.close(path));
    const about = path ? (kind === "file" ? bytes(size) : kind) : "its name is not UTF-8";
    // The list may have hundreds of entries, so Tab skips it and the arrow keys move within it.
    const attributes = { type: "button", "data-kind": kind, disabled: !path, tabindex: -1 };
    return h(
      "button",
      { ...attributes, onclick },
      h("span.name", name),
      " ",
      h("span.muted", about),
    );
  }

  function show(found, isFiltered) {
    folder = found;
    place.textContent = folder.path ?? "The service's folders";
    up.disabled = !folder.parent && (!folder.path || roots.entries.length === 1);
    useFolder.disabled = filter.hidden = !folder.path;
    entries.replaceChildren(...folder.entries.map(entry));
    const remark = folder.truncated
      ? "There are more entries. Filter them, or type the whole path."
      : !folder.entries.length && (isFiltered ? "No name matches." : "This folder is empty.");
    if (remark) entries.append(h("p.muted", remark));
    const first = entries.querySelector("button:enabled");
    if (first) first.tabIndex = 0;
    if (isFiltered) return;
    filter.value = "";
    entries.scrollTop = 0;
    (first ?? filter).focus();
  }

  async function open(path, contains) {
    const request = ++asked;
    try {
      const found = await list({ path, contains });
      if (request !== asked) return;
      patch(notices);
      show(found, contains !== undefined);
    } catch (error) {
      patch(notices, problem(error));
    }
  }

  const roots = await list({});
  const home = roots.entries.length === 1 ? roots.entries[0].path : null;
  const beside = near.replace(/\/*[^/]*\/*$/, "");
  const start =
    (beside && (await list({ path: beside }).catch(() => null))) ||
    (home ? await list({ path: home }) : roots);
  const chosen = modal(dialog);
  show(start, false);
  return chosen;
}
