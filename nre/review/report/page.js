"use strict";

const PAGE_SIZE = 10;
const LONG_TEXT = 300;
const CONTEXT = 40;
const HAN = /\p{Script=Han}/u;

const byId = (id) => document.getElementById(id);
const { sources, rows } = JSON.parse(byId("data").textContent);
const tabs = [...byId("groups").children];
const view = { group: null, rule: null, page: 0, search: null, members: {} };

// Children are nodes or strings. Nothing is ever parsed as HTML.
function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  for (const child of children) node.append(child);
  return node;
}

// Spans count code points and JavaScript counts UTF-16 units, so a text is handled as an array.
function stretches(text, findings) {
  const letters = [...text];
  const marks = new Array(letters.length).fill(null);
  for (const [label, , kind, , spans = []] of [...findings].reverse()) {
    for (const [start, end, pattern] of spans) {
      marks.fill({ kind, title: pattern ? `${label}: ${pattern}` : label }, start, end);
    }
  }
  let place = 0;
  for (const [number, piece] of (view.search ? text.split(view.search) : []).entries()) {
    const end = place + [...piece].length;
    if (number % 2) marks.fill({ kind: "found", title: "" }, place, end);
    place = end;
  }
  const found = [];
  for (const [at, letter] of letters.entries()) {
    if (!at || marks[at] !== marks[at - 1]) found.push({ mark: marks[at], letters: [] });
    found.at(-1).letters.push(letter);
  }
  return found;
}

// Of a long text, what lies far from any highlight is folded into a button.
function drawText(text, findings) {
  const node = element("p", "text");
  if (HAN.test(text)) node.lang = "zh";
  const parts = stretches(text, findings);
  for (const [number, { mark, letters }] of parts.entries()) {
    const piece = (start, end) => letters.slice(start, end).join("");
    const head = number ? CONTEXT : parts.length > 1 ? 0 : LONG_TEXT / 2;
    const tail = letters.length - (number < parts.length - 1 ? CONTEXT : 0);
    if (mark) {
      node.append(Object.assign(element("mark", mark.kind, piece()), { title: mark.title }));
    } else if (text.length > LONG_TEXT && tail - head > CONTEXT) {
      const fold = Object.assign(element("button", "", "…"), { title: "Show the text in between" });
      fold.onclick = () => fold.replaceWith(piece(head, tail));
      node.append(piece(0, head), fold, piece(tail));
    } else {
      node.append(piece());
    }
  }
  return node;
}

function drawFinding([label, groups, kind, rule, , score]) {
  const group = groups[0] ?? "kept";
  const why = score != null ? `${kind}, score ${score.toFixed(2)}` : kind ? "regex only" : "";
  const node = element("div", "finding", element("span", `tag ${group}`, group), element("b", "", label));
  node.append(element("span", "note", why));
  if (rule) node.append(element("code", "", `line ${rule}: ${sources[rule]}`));
  return node;
}

function drawCase([place, text, truth, , findings]) {
  const note = truth ? `${place} · true: ${truth.join("; ") || "no label"}` : place;
  const left = element("div", "", drawText(text, findings), element("p", "note", note));
  return element("li", "", left, element("div", "", ...findings.map(drawFinding)));
}

function draw() {
  const members = view.members[view.group];
  const start = view.page * PAGE_SIZE;
  const shown = members.slice(start, start + PAGE_SIZE);
  const [first, last, all] = [start + 1, start + shown.length, members.length].map((x) => x.toLocaleString("en"));
  byId("cases").replaceChildren(...shown.map(drawCase));
  byId("range").textContent = shown.length ? `${first}–${last} of ${all}` : "No such texts.";
  byId("previous").disabled = !start;
  byId("next").disabled = start + PAGE_SIZE >= members.length;
  byId("rule").hidden = view.rule === null;
  byId("rule").textContent = `Rule on line ${view.rule} ✕`;
  for (const tab of tabs) {
    tab.setAttribute("aria-pressed", tab.dataset.group === view.group);
    tab.lastChild.textContent = view.members[tab.dataset.group].length.toLocaleString("en");
  }
}

function filter(changes) {
  const label = byId("label").value;
  const literal = byId("search").value.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const members = Object.fromEntries(tabs.map((tab) => [tab.dataset.group, []]));
  Object.assign(view, changes, { page: 0, members, search: literal && new RegExp(`(${literal})`, "iu") });
  for (const row of rows) {
    const [, text, , lines, findings] = row;
    const own = label ? findings.filter(([name]) => name === label) : findings;
    if (label && !own.length) continue;
    if (view.rule !== null && !lines.includes(view.rule)) continue;
    if (view.search && !view.search.test(text)) continue;
    members.all.push(row);
    for (const [, groups] of own) {
      for (const group of groups) if (members[group].at(-1) !== row) members[group].push(row);
    }
  }
  view.group ??= Object.keys(members).find((group) => members[group].length) ?? "all";
  draw();
}

function turn(changes) {
  Object.assign(view, changes);
  draw();
  if (byId("texts").getBoundingClientRect().top < 0) byId("texts").scrollIntoView();
}

function sort(header) {
  const body = header.closest("table").tBodies[0];
  const isDescending = header.getAttribute("aria-sort") !== "descending";
  for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
  const compare = (a, b) =>
    "value" in a.dataset ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
  const cells = [...body.rows].map((row) => row.cells[header.cellIndex]);
  for (const cell of cells.sort((a, b) => (isDescending ? compare(b, a) : compare(a, b)))) {
    body.append(cell.parentNode);
  }
}

for (const tab of tabs) tab.onclick = () => turn({ group: tab.dataset.group, page: 0 });
for (const header of document.querySelectorAll(".sortable th")) header.onclick = () => sort(header);
for (const link of document.querySelectorAll('a[href="#texts"]')) {
  link.onclick = () => {
    const { group = "all", label = "", rule } = link.dataset;
    byId("label").value = label;
    byId("search").value = "";
    filter({ group, rule: rule ? Number(rule) : null });
  };
}
byId("search").oninput = byId("label").onchange = () => filter({});
byId("rule").onclick = () => filter({ rule: null });
byId("previous").onclick = () => turn({ page: view.page - 1 });
byId("next").onclick = () => turn({ page: view.page + 1 });
filter({});
