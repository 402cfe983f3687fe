// One text at a time. The model's guess is not shown, since it would sway the answer.

const UNDO_STEPS = 50;

function labelView() {
  const [messages, stage, progress] = [
    h("div.rows"),
    h("section.panel", { id: "labelling" }, loading()),
    h("div.rows"),
  ];
  const node = h("div.split.main-first", h("div.rows", stage, messages), progress);
  const act = actions(messages);
  const hint = say("Find a label ( / )", "查找标签（按 / ）");
  const filter = h("input", { id: "find-label", type: "search", placeholder: hint, "aria-label": hint });
  const choices = h("div.choices", { role: "group", "aria-label": say("Labels", "标签") });
  let state, current, chosen, held;

  const history = () => memory.get("answers") ?? [];
  const remember = (step) => memory.set("answers", [...history(), step].slice(-UNDO_STEPS));
  const offered = () =>
    state.labels.filter((x) => x.toLowerCase().includes(filter.value.trim().toLowerCase()));

  function show(next, item = next.next, labels = []) {
    [state, current, chosen, held] = [next, item, new Set(labels), null];
    filter.value = "";
    draw();
    if (stage.getBoundingClientRect().top < 0) scrollTo(0, 0);
  }

  const save = (labels) =>
    act(async () => {
      const answer = await ask("label/answer", { ...current, labels, was: held });
      if (answer.conflict) {
        held = answer.conflict.labels;
        const elsewhere = held ? labelList(held) : say("blank", "空白");
        return notice(
          "doubt",
          { role: "alert" },
          say(
            `Meanwhile this text was labelled elsewhere: ${elsewhere}. Answer again to replace that, or skip it.`,
            `这条文本刚在别处被标为：${elsewhere}。再次作答将覆盖它，也可以跳过。`,
          ),
        );
      }
      remember({ item: current, labels, was: held });
      show(answer);
    });

  const skip = () =>
    act(async () => {
      const answer = await ask("label/skip", current);
      remember({ item: current });
      show(answer);
    });

  const undo = () =>
    act(async () => {
      const { item, labels, was = null } = history().at(-1) ?? {};
      if (!item) return;
      const answer = labels ? await ask("label/answer", { ...item, labels: was, was: labels }) : state;
      memory.set("answers", history().slice(0, -1));
      if (answer.conflict)
        throw new Error(
          say("That label has been changed elsewhere, so it stays.", "该标注已在别处被修改，未撤销。"),
        );
      show(answer, item, project.singleLabel ? [] : labels);
      held = was;
    });

  function choose(label) {
    if (project.singleLabel) return save([label]);
    if (!chosen.delete(label)) chosen.add(label);
    draw();
  }

  const confirm = () => chosen.size && save([...chosen]);
  const call = (route, body) => () => act(async () => show(await ask(route, body)));
  const key = (name) => h("kbd", { "aria-hidden": true }, name);

  function drawChoices() {
    const choice = (label, index) => {
      const attributes = { id: `choice-${state.labels.indexOf(label)}`, onclick: () => choose(label) };
      const pressed = project.singleLabel ? {} : { "aria-pressed": chosen.has(label) };
      return h(
        `button.choice.${hueOf(label)}`,
        { ...attributes, ...pressed },
        index < 9 && key(`${index + 1}`),
        label,
      );
    };
    fill(choices, offered().map(choice));
  }

  function draw() {
    const last = history().at(-1);
    const undoButton = h(
      "button",
      { id: "undo", "aria-disabled": !last, onclick: undo },
      key("U"),
      say("Undo", "撤销"),
    );
    const saveButton = h(
      "button.primary",
      { id: "save", "aria-disabled": !chosen.size, onclick: confirm },
      key("↵"),
      say("Save", "保存"),
    );
    const question = project.singleLabel
      ? say("Which label fits this text?", "这条文本属于哪个标签？")
      : say("Which labels fit this text?", "这条文本属于哪些标签？（可多选）");
    const asking = current && [
      h("div.controls", h("h2.grow", question), note(current.place)),
      h(
        "div.subject",
        { id: "subject", tabindex: 0, "aria-live": "polite" },
        markedText(current.text, entityMarks(current.text), { folds: false }),
      ),
      state.labels.length > 9 && filter,
      choices,
      h(
        "div.controls",
        !project.singleLabel && saveButton,
        h("button", { id: "none", onclick: () => save([]) }, key("0"), say("None of these", "都不是")),
        h("span.grow"),
        h("button", { id: "skip", onclick: skip }, key("S"), say("Skip", "跳过")),
        undoButton,
      ),
    ];
    const finished = () => [
      h("h2", say("No text is left to label.", "没有待标注的文本了。")),
      h("div.controls", undoButton),
    ];
    const focused = document.activeElement.id;
    drawChoices();
    fill(stage, asking || finished(), last && lastAnswer(last));
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    fill(progress, vanishedNotice(state, call), countsPanel(state, call), outlookPanel(state.outlook));
  }

  filter.oninput = drawChoices;
  filter.onkeydown = (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    const [first] = event.key === "Enter" && filter.value ? offered() : [];
    filter.value = "";
    filter.blur();
    drawChoices();
    if (first) choose(first);
  };
  // By `code`, the keys work under a Chinese input method and on a number pad too.
  listen(node, "keydown", (event) => {
    const { code, target } = event;
    if (!state || event.repeat || event.ctrlKey || event.metaKey || event.altKey || target === filter) return;
    if (code.endsWith("Enter") && target.matches("a, button:not(.choice)")) return;
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(code)?.[1];
    const label = digit && offered()[digit - 1];
    const onText = {
      KeyS: skip,
      Slash: () => filter.focus(),
      ...(!project.singleLabel && { Enter: confirm, NumpadEnter: confirm }),
    };
    const numbered = digit === "0" ? () => save([]) : label && (() => choose(label));
    const action = code === "KeyU" ? undo : current && (numbered || onText[code]);
    if (!action) return;
    event.preventDefault();
    if (digit) target.blur?.();
    action();
  });
  call("label/state")();
  return node;
}

// In a relation's text, the two entities are what the eye must find first.
function entityMarks(text) {
  return [...text.matchAll(/(?<=<(e[12])>).*?(?=<\/\1>)/gs)].map(({ 0: words, 1: label, index }) =>
    markAt(text, index, words, { label, tone: "entity" }),
  );
}

function lastAnswer({ item, labels }) {
  const outcome = labels ? say("Saved: ", "已保存：") + labelList(labels) : say("Skipped", "已跳过");
  return h("p.note.last", { id: "last", role: "status" }, h("b", outcome), " · ", item.text.slice(0, 200));
}

function vanishedNotice({ vanished }, call) {
  const words = say(
    `Labels that you gave here and that are no longer in the file: ${vanished}. An older copy may have been saved over it.`,
    `您在这里给出的 ${vanished} 条标注已不在文件中，文件可能被旧副本覆盖了。`,
  );
  const restore = h(
    "button",
    { id: "restore", onclick: call("label/vanished", { restore: true }) },
    say("Put them back", "写回文件"),
  );
  const forget = h(
    "button.quiet",
    { onclick: call("label/vanished", { restore: false }) },
    say("I removed them", "是我删除的"),
  );
  return (
    vanished > 0 && notice("doubt", { role: "alert" }, h("p", words), h("div.controls", restore, forget))
  );
}

function countsPanel({ labelled, random, skipped }, call) {
  const skips = say(
    `Skipped: ${skipped}. Skipping the difficult ones makes the estimate too good. `,
    `已跳过 ${skipped} 条。只跳过难的文本会让估计偏高。`,
  );
  return h(
    "section.panel",
    h("h3", say("Labelled", "已标注")),
    h("p.figure", { id: "labelled" }, number(labelled)),
    note(
      say(
        `${number(random)} were picked at random, and measure precision.`,
        `其中 ${number(random)} 条为随机抽取，用于测量精确率。`,
      ),
    ),
    note(savedIn(project.files.labels)),
    skipped > 0 &&
      note(
        skips,
        h(
          "button.quiet.inline",
          { id: "unskip", onclick: call("label/unskip") },
          say("Show them again", "重新显示"),
        ),
      ),
  );
}

function outlookPanel({ regex, ofModel, steps }) {
  const step = ([more, reach]) =>
    h(
      "li",
      h("span", more ? `+${number(more)}` : say("now", "当前")),
      h(
        "div",
        { "aria-hidden": true },
        h(more ? "i.new" : "i.old", { style: { width: percent(reach / steps[0][1]) } }),
      ),
      h("b", `±${percent(reach)}`),
    );
  const subject = ofModel ? say("the model's", "模型") : say("the rules'", "规则");
  return h(
    "section.panel",
    { id: "outlook" },
    h("h3", say("What more labels are worth", "再标注能带来什么")),
    note(
      say(
        `The 90% interval of ${subject} precision would be about this wide:`,
        `${subject}精确率的 90% 区间，预计宽度如下：`,
      ),
    ),
    h("ol.outlook", steps.map(step)),
    regex &&
      h(
        "div",
        h("p", say("The rules so far: ", "规则目前的精确率："), h("b", percent(regex[0]))),
        intervalNote(regex[1]),
      ),
  );
}
