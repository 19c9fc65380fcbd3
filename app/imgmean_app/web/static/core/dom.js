// This module builds and updates elements. Strings only ever become text, never markup.

const SVG_TAGS = new Set(["svg", "g", "line", "polyline", "circle", "text", "title"]);

const asNodes = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child != null && child !== false && child !== "")
    .map((child) => (child instanceof Node ? child : new Text(child)));

/** Builds an element, as in h("a.button", { href }, "Open"). It skips absent and false parts. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value === true) element.setAttribute(name, "");
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  for (const node of asNodes(children)) element.append(node);
  return element;
}

/**
 * Gives `parent` these children by changing only what differs, so that focus and selection
 * survive a refresh. Elements are matched by `data-key`, else by their tag and order.
 */
export function patch(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, asNodes(children));
  if (!focused.isConnected) focusHeading();
}

function identified(nodes) {
  const seen = new Map();
  return [...nodes].map((node) => {
    const name = `${node.nodeName} ${node.dataset?.key ?? ""}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return [`${name} ${seen.get(name)}`, node];
  });
}

function patchChildren(parent, fresh) {
  const old = new Map(identified(parent.childNodes));
  const wanted = identified(fresh).map(([id, node]) =>
    old.has(id) ? morph(old.get(id), node) : node,
  );
  const kept = new Set(wanted);
  for (const node of old.values()) if (!kept.has(node)) node.remove();
  wanted.forEach((node, index) => {
    const there = parent.childNodes[index] ?? null;
    if (there !== node) parent.insertBefore(node, there);
  });
}

function morph(node, fresh) {
  if (node instanceof Text) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  node.onclick = fresh.onclick;
  patchChildren(node, fresh.childNodes);
  return node;
}

export const focusHeading = () => document.querySelector("h1")?.focus({ preventScroll: true });

/** Has a screen reader say the text. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}
