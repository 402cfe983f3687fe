// The list of texts, filtered as the address says.

const PAGE_SIZE = 10;
const NO_FILTER = { group: "", label: "", rule: "", search: "", page: "" };

const groupName = (group) =>
  ({
    gained: say("Gained", "找回"),
    lost: say("Lost", "丢失"),
    wrong: say("Wrong", "错误"),
    missed: say("Missed", "漏标"),
    added: say("Added", "新增"),
    dropped: say("Dropped", "撤销"),
    vetoed: say("Vetoed", "被排除"),
    kept: say("Kept", "不变"),
    outranked: say("Not given", "未给出"),
    all: say("All", "全部"),
  })[group];

function groupMeaning(data, group) {
  const [old, now] = sidePhrases(data);
  return {
    gained: say(`texts with a true label that only ${now} gave`, `真实标签只有${now}给出的文本`),
    lost: say(`texts with a true label that only ${old} gave`, `真实标签只有${old}给出的文本`),
    wrong: say(`texts with a false label from ${now}`, `${now}给了错误标签的文本`),
    missed: say(`texts with a true label that ${now} did not give`, `${now}漏掉真实标签的文本`),
    added: say(`texts with a label that only ${now} gave`, `某个标签只有${now}给出的文本`),
    dropped: say(`texts with a label that only ${old} gave`, `某个标签只有${old}给出的文本`),
    vetoed: say(
      "texts on which an exclusion, an allow-list or another rule cancelled a hit",
      "规则命中，但被排除条件、白名单或其他规则否决的文本",
    ),
  }[group];
}

// A link that shows the texts under `filters`, and brings them into view.
function textsLink(selector, filters, ...children) {
  const link = addressLink(selector, { ...NO_FILTER, group: "all", ...filters }, ...children);
  link.addEventListener("click", () => {
    document.querySelector("#groups [aria-pressed=true]").focus({ preventScroll: true });
    document.getElementById("texts").scrollIntoView();
  });
  return link;
}

const spanMarks = (spans, more) => spans.map(([start, end, pattern]) => ({ start, end, pattern, ...more }));

// A finding counts under a rule only for what that rule did, not for another rule of its label.
function groupsUnder(line, [, groups, lines, vetoes]) {
  if (!line) return ["all", ...groups];
  if (lines.includes(line)) return ["all", ...groups.filter((group) => group !== "vetoed")];
  const isVetoed = vetoes.some(([vetoed]) => vetoed === line);
  return isVetoed ? ["all", "vetoed", ...groups.filter((group) => group === "missed")] : [];
}

function filterRows(rows, groups, { label, line, search }) {
  const members = Object.fromEntries(groups.map((group) => [group, []]));
  const join = (group, row) => members[group].at(-1) === row || members[group].push(row);
  for (const row of rows) {
    if (search && !search.test(row[1])) continue;
    if (!label) join("all", row);
    for (const finding of row[3]) {
      if (!label || finding[0] === label) for (const group of groupsUnder(line, finding)) join(group, row);
    }
  }
  return members;
}

function searchPattern(query) {
  const words = query.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return words ? new RegExp(`(${words.replace(/\s+/g, "\\s+")})`, "iu") : null;
}

const findRule = (rules, label, line) => rules.find((rule) => rule.line === line && rule.label === label);

function drawFinding(data, [label, groups, lines, vetoes, kind, line = lines[0], , score]) {
  const group = groups.find((x) => x !== "vetoed") ?? (kind ? "kept" : lines.length ? "outranked" : "vetoed");
  const isOld = kind && score === null;
  const only = say(`${sideNames(data)[0].toLowerCase()} only`, `仅${sideNames(data)[0]}给出`);
  const why = isOld ? only : kind && `${kindName(kind)} · ${score.toFixed(2)}`;
  const rule = findRule(isOld ? data.oldRules : data.rules, label, line);
  const vetoLine = ([vetoed]) => {
    const node = ruleLine(findRule(data.rules, label, vetoed));
    if (group !== "vetoed") node.prepend(tag("vetoed", groupName("vetoed")), " ");
    return node;
  };
  return h(
    "div.finding",
    h(
      "p.controls",
      tag(group === "outranked" ? "kept" : group, groupName(group)),
      labelChip(label),
      h("span.note", why),
    ),
    rule && ruleLine(rule),
    vetoes.map(vetoLine),
  );
}

function drawCase(data, [place, text, truth, findings], search) {
  const marks = findings.flatMap(([label, , , vetoes, , , spans = []]) => [
    ...spanMarks(spans, { label }),
    ...vetoes.flatMap(([, matched, objections]) => [
      ...spanMarks(matched, { label }),
      ...spanMarks(objections, { label, tone: "veto" }),
    ]),
  ]);
  const known = truth && ` · ${say("true: ", "真实标签：")}${truth.join("; ") || say("no label", "无")}`;
  const left = h("div", markedText(text, marks, { search }), note(place, known));
  return h(
    "li",
    left,
    h(
      "div",
      findings.map((finding) => drawFinding(data, finding)),
    ),
  );
}

function textsPanel(data) {
  const groups = [
    ...(data.labelled ? ["gained", "lost", "wrong", "missed"] : []),
    "added",
    "dropped",
    "vetoed",
    "all",
  ];
  const go = (changes, options) => address.go({ page: "", ...changes }, options);
  const hint = say("Search the texts", "搜索文本");
  const searchBox = h("input", { id: "search", type: "search", placeholder: hint, "aria-label": hint });
  searchBox.oninput = () => go({ search: searchBox.value }, { replace: Boolean(address.get("search")) });
  const labelBox = h(
    "select",
    {
      id: "label",
      "aria-label": say("Label", "标签"),
      onchange: () => go({ label: labelBox.value, rule: "" }),
    },
    h("option", { value: "" }, say("Every label", "全部标签")),
    data.labels.map(({ label }) => h("option", { value: label }, label)),
  );
  const [tabs, chosenRule, list] = [
    h("div.controls.grow", { id: "groups" }),
    h("div.controls"),
    h("div.rows"),
  ];
  const node = panel(
    "texts",
    say("Texts", "文本"),
    h("div.controls", tabs, labelBox, searchBox),
    chosenRule,
    list,
  );
  const turn = (page) => {
    go({ page: page && page + 1 });
    if (node.getBoundingClientRect().top < 0) node.scrollIntoView();
  };
  const clearRule = () => {
    go({ rule: "" });
    labelBox.focus();
  };
  data.labels.forEach(({ label }) => hueOf(label));

  return followAddress(node, () => {
    const label = data.labels.find((row) => row.label === address.get("label"))?.label ?? "";
    const rule = findRule(data.rules, label, Number(address.get("rule")));
    const search = searchPattern(address.get("search"));
    const members = filterRows(data.rows, groups, { label, line: rule?.line, search });
    const group = [address.get("group"), ...groups.filter((x) => members[x].length), "all"].find((x) =>
      groups.includes(x),
    );
    const lastPage = Math.ceil(members[group].length / PAGE_SIZE);
    const page = Math.max(Math.min(parseInt(address.get("page")) || 1, lastPage), 1) - 1;
    labelBox.value = label;
    if (searchBox.value !== address.get("search")) searchBox.value = address.get("search");
    const tab = (name) => {
      const state = { id: `group-${name}`, title: groupMeaning(data, name), "aria-pressed": name === group };
      return h(
        "button",
        { ...state, onclick: () => go({ group: name }) },
        groupName(name),
        " ",
        h("span", number(members[name].length)),
      );
    };
    fill(tabs, groups.map(tab));
    fill(
      chosenRule,
      rule && [
        ruleLine(rule),
        h("button.quiet", { id: "every-rule", onclick: clearRule }, say("Every rule", "全部规则")),
      ],
    );
    const shown = members[group].slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
    fill(
      list,
      h(
        "ol.cases",
        shown.map((row) => drawCase(data, row, search)),
      ),
      pager("texts", page, PAGE_SIZE, members[group].length, turn),
    );
  });
}
