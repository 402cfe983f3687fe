"use strict";
// Elements, the address and the language. A page's scripts are joined into one, this file first.

const SVG_TAGS = new Set(["svg", "g", "path", "polyline", "circle", "text", "title"]);

// h("a.card.wide", { href, onclick }, ...children). Children are nodes or strings: nothing is parsed as HTML.
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else if (name === "value" || name.startsWith("on")) node[name] = value;
    else if (name.startsWith("aria-") ? value != null : value || value === 0) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter(Boolean);

// Redraws `parent`. The focus returns to the element with the same id.
function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...present(children));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  return parent;
}

// The view lives in the address, so that it survives a reload and Back, and can be sent.
const address = {
  get: (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "",
  with(changes) {
    const entries = { ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))), ...changes };
    return `#${new URLSearchParams(Object.entries(entries).filter(([, value]) => value))}`;
  },
  go(changes, { replace = false } = {}) {
    history[replace ? "replaceState" : "pushState"](null, "", address.with(changes));
    dispatchEvent(new Event("popstate"));
  },
};

// Calls `update` now, and whenever the address changes while `node` is on the page.
function followAddress(node, update) {
  const listener = () => (node.isConnected ? update() : removeEventListener("popstate", listener));
  addEventListener("popstate", listener);
  update();
  return node;
}

function addressLink(selector, changes, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    address.go(changes);
  };
  return h(selector, { href: address.with(changes), onclick }, ...children);
}

const language = () => ((address.get("lang") || navigator.language).startsWith("zh") ? "zh" : "en");

// Each phrase stands beside its translation, so that neither can be forgotten.
const say = (english, chinese) => (language() === "zh" ? chinese : english);

const number = (value) => value.toLocaleString("en");
const percent = (value, digits = 1) => (Number.isFinite(value) ? `${(100 * value).toFixed(digits)}%` : "–");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// Shows what `draw` returns, and draws it again when the language changes.
function showPage(draw) {
  const root = h("div.page");
  let drawn;
  document.body.append(root);
  followAddress(root, () => {
    if (drawn === language()) return;
    document.documentElement.lang = drawn = language();
    fill(root, draw());
  });
}
