// One rule with its errors, its tree and its effect, all as the owner types.

const EXAMPLES_A_PAGE = 5;

// `rule` is undefined for a new one. An unsaved draft outlasts a reload or a visit to another view.
function ruleEditor(book, rule, { act, onSaved }) {
  const saved = { label: rule?.label ?? "", pattern: rule?.pattern ?? "", exclusion: rule?.exclusion ?? "" };
  const shown = rule && { line: rule.line, was: saved };
  const draftName = `draft ${JSON.stringify(saved)}`;
  const start = memory.get(draftName) ?? saved;
  const box = (id, value) =>
    h("textarea.code", { id, value, rows: 1, spellcheck: "false", autocapitalize: "off" });
  const inputs = {
    label: h("input", { id: "rule-label", value: start.label, list: "rule-labels", autocomplete: "off" }),
    pattern: box("pattern", start.pattern),
    exclusion: box("exclusion", start.exclusion),
  };
  const [problems, tree, buttons] = [
    h("div.rows", { id: "problems", "aria-live": "polite" }),
    h("div.rows"),
    h("div.controls"),
  ];
  const effect = effectPanel();
  const draft = () => Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value]));
  const isChanged = () => JSON.stringify(draft()) !== JSON.stringify(saved);
  let isSound = false;

  const write = (changed) =>
    act(async () => {
      const answer = await ask("rules/save", { ...shown, draft: changed });
      memory.set(draftName, null);
      return onSaved(answer);
    });
  const save = () => isChanged() && write(draft());
  const remove = () =>
    confirm(say("Delete this rule from the file?", "从文件中删除这条规则？")) && write(null);
  const revert = () => {
    for (const [name, input] of Object.entries(inputs)) input.value = saved[name];
    update();
  };

  function drawButtons() {
    if (!(rule ?? book).editable) {
      return fill(
        buttons,
        note(
          say("Try a change here, then make it in the rule file itself.", "可在此试改，再到规则文件中修改。"),
        ),
      );
    }
    fill(
      buttons,
      h(
        "button.primary",
        { id: "save-rule", "aria-disabled": !(isSound && isChanged()), onclick: () => isSound && save() },
        say("Save", "保存"),
      ),
      isChanged() && h("button", { id: "revert", onclick: revert }, say("Discard changes", "放弃修改")),
      h("span.note.grow", isChanged() && say("Not saved yet", "尚未保存")),
      rule && h("button.quiet.bad", { id: "delete-rule", onclick: remove }, say("Delete", "删除")),
    );
  }

  const preview = latest(async (isOvertaken) => {
    const asked = draft();
    try {
      const isEmpty = !asked.pattern && !asked.exclusion;
      let answer = isEmpty
        ? { problems: [] }
        : await ask("rules/preview", { ...shown, draft: asked, start: 0 });
      isSound = answer.tree && asked.label.trim() && answer.problems.every((x) => x.severity !== "error");
      drawButtons();
      fill(problems, answer.problems.map(drawProblem));
      fill(tree, answer.tree && drawTree(answer.tree));
      effect.show(answer.effect, isChanged());
      for (let sum = answer.effect; sum && sum.end < sum.total && !isOvertaken() && tree.isConnected;) {
        answer = await ask("rules/preview", { ...shown, draft: asked, start: sum.end });
        effect.show((sum = addEffects(sum, answer.effect)), isChanged());
      }
    } catch (error) {
      fill(problems, failure(error.message));
      effect.show(null);
    }
  });

  function update() {
    memory.set(draftName, isChanged() ? draft() : null);
    drawButtons();
    preview();
  }

  for (const input of Object.values(inputs)) {
    input.oninput = update;
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing || event.shiftKey) return;
      event.preventDefault();
      if (input === inputs.label) inputs.pattern.focus();
      else if ((rule ?? book).editable) save();
    };
  }
  update();
  const form = panel(
    "editor",
    rule ? `${say("Rule", "规则")} · ${ruleName(rule)}` : say("New rule", "新规则"),
    field(
      say("Label", "标签"),
      inputs.label,
      say(
        "A ! before the label forbids it wherever the rule fires.",
        "标签前加 ! 表示：规则命中时禁止给出该标签。",
      ),
    ),
    h(
      "datalist",
      { id: "rule-labels" },
      book.labels.map((value) => h("option", { value })),
    ),
    field(say("The text must match", "文本须匹配"), inputs.pattern),
    field(say("Unless it matches", "排除条件"), inputs.exclusion),
    problems,
    tree,
    buttons,
  );
  return [form, effect.node];
}

function drawProblem({ severity, message, before, after }) {
  const letters = [...(after ?? "")];
  const place =
    after != null && h("code", before, h("mark.veto", letters[0] ?? " "), letters.slice(1).join(""));
  return notice(
    severity === "error" ? "bad" : "doubt",
    h("p.message", translated(message)),
    place && h("p", place),
  );
}

function drawTree([positive, negative]) {
  const row = (name, node) => h("div.branch", h("span.note", name), drawNode(node));
  return h(
    "div.tree",
    { id: "tree" },
    row(say("Finds", "查找"), positive),
    negative && row(say("Unless", "排除"), negative),
  );
}

function drawNode(node) {
  if (node.any) {
    const branches = [
      ...node.any.map(drawNode),
      node.more > 0 && h("span.note", say(`${number(node.more)} more`, `另有 ${number(node.more)} 项`)),
    ];
    return h(
      "span.any",
      present(branches).map((branch, at) => [at > 0 && h("small", say("or", "或")), branch]),
    );
  }
  if (node.series) return h("span.series", node.series.map(drawNode));
  if ("phrase" in node) return h("span.phrase", node.phrase.trim() || "␣");
  if ("pattern" in node) return h("code.pattern", node.pattern);
  const { gap, minimum, maximum } = node;
  const width = maximum === null ? `≥${minimum}` : minimum === maximum ? maximum : `${minimum}–${maximum}`;
  const isFree = /^\.([*+?]|\{[\d,]*\})?\??$/.test(gap);
  const words = !isFree
    ? gap
    : width === "≥0"
      ? say("later", "其后")
      : say(`${width} characters`, `隔 ${width} 字`);
  return h("small.gap", words, " →");
}

function addEffects(first, rest) {
  const add = ([name, a]) => {
    const b = rest.groups[name];
    const sums = ["texts", "true", "false"].map((count) => [count, a[count] + b[count]]);
    return [name, { ...Object.fromEntries(sums), examples: [...a.examples, ...b.examples] }];
  };
  return { ...rest, groups: Object.fromEntries(Object.entries(first.groups).map(add)) };
}

function effectPanel() {
  const node = h("section.panel", { id: "effect", hidden: true });
  const names = { gained: say("Gained", "新增"), lost: say("Lost", "失去"), matched: say("Matches", "命中") };
  let effect, chosen, offered, page;

  function draw() {
    const group = offered.includes(chosen)
      ? chosen
      : (offered.find((x) => effect.groups[x].texts) ?? offered[0]);
    const { texts, examples, true: right, false: wrong } = effect.groups[group];
    const go = (name, to) => {
      [chosen, page] = [name, to];
      draw();
    };
    const tab = (name) =>
      h(
        "button",
        { id: `effect-${name}`, "aria-pressed": name === group, onclick: () => go(name, 0) },
        names[name],
        " ",
        h("span", number(effect.groups[name].texts)),
      );
    const [done, all] = [effect.end, effect.total].map(number);
    const scope =
      effect.end < effect.total
        ? say(`Searching: ${done} of ${all} texts…`, `正在查找：${done} / ${all} 条…`)
        : say(`in ${all} texts`, `共查找 ${all} 条文本`);
    const judged = say(
      `Of those that you labelled, ${right} have this label and ${wrong} do not.`,
      `其中已标注的文本里，${right} 条有此标签，${wrong} 条没有。`,
    );
    const shown = examples.slice(page * EXAMPLES_A_PAGE, (page + 1) * EXAMPLES_A_PAGE);
    fill(
      node,
      h("div.controls", offered.map(tab), h("span.note.end", { id: "effect-scope", role: "status" }, scope)),
      right + wrong > 0 && note(judged),
      h("ol.cases.plain", shown.map(drawExample)),
      pager("effect", page, EXAMPLES_A_PAGE, examples.length, (to) => go(group, to)),
      texts > examples.length &&
        note(
          say(
            `These are ${examples.length} examples of ${number(texts)}.`,
            `共 ${number(texts)} 条，这里列出 ${examples.length} 条示例。`,
          ),
        ),
    );
  }

  function show(found, isChanged) {
    [effect, offered, page] = [found, isChanged ? Object.keys(names) : ["matched"], 0];
    node.hidden = !effect;
    if (effect) draw();
  }
  return { node, show };
}

function drawExample({ text, place, labels, truth, spans }) {
  const agrees = truth?.some((label) => labels.includes(label));
  return h(
    "li",
    markedText(text, spanMarks(spans, { label: labels.join("; ") }), { names: labels.length > 1 }),
    h(
      "p.controls.note",
      place,
      truth && tag(agrees ? "good" : "bad", say("labelled: ", "已标注：") + labelList(truth)),
      h("button.quiet.inline", { onclick: () => tryText(text) }, say("Try it", "试一试")),
    ),
  );
}
