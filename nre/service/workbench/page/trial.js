// One text with its labels, the reasons for and against each, and the two ways to correct it.

const OTHERS_SHOWN = 5;

function tryText(text) {
  memory.set("text", text);
  address.go({ view: "try" });
  document.getElementById("trial-text").focus();
}

function trialView() {
  const [messages, result] = [h("div.rows"), h("div.rows", { id: "result" })];
  const placeholder = say("Type or paste a text", "输入或粘贴一段文本");
  const input = h("textarea", {
    id: "trial-text",
    rows: 3,
    placeholder,
    "aria-label": placeholder,
    value: memory.get("text") ?? "",
  });
  const pinned = h("div.rows");
  const act = actions(messages);
  let showsAll = false;

  const run = latest(async () => {
    const text = input.value;
    memory.set("text", text);
    try {
      draw(text, await ask("try/run", { text, all: showsAll }));
    } catch (error) {
      fill(result, failure(error.message));
    }
  });
  const use = (text) => {
    input.value = text;
    input.oninput();
  };
  const example = () => act(async () => use((await ask("try/example")).text));

  const pin = (text, labels) =>
    act(async () => {
      await ask("try/pin", { text, labels });
      await run();
      const words = say(
        `Pinned as: ${labelList(labels ?? [])}. The next fit must get this text right. `,
        `已固定为：${labelList(labels ?? [])}。下次训练必须把这条文本判对。`,
      );
      return labels && notice("good", { role: "status" }, words, savedIn(project.files.pinned));
    });

  const forbid = (text, label, words) =>
    act(async () => {
      const rule = await ask("try/forbid", { text, label, words });
      await run();
      const link = addressLink(
        "a",
        { view: "rules", edit: rule.line },
        say("See what else it matches", "查看它还命中哪些文本"),
      );
      return notice(
        "good",
        { role: "status" },
        h("p", say("A new rule forbids this label. ", "已新增一条禁止该标签的规则。"), link),
        ruleLine(rule),
      );
    });

  function draw(text, { labels, given, others, pins, hasModel }) {
    labels.forEach(hueOf);
    const truth = pins.find((item) => item.text === text)?.labels;
    const base = truth ?? given.map(({ label }) => label);
    const without = (label) => base.filter((x) => x !== label);
    const drawGiven = (item, index) => {
      const corrections = correctionForm(index, item.clause, {
        pin: () => pin(text, without(item.label)),
        forbid: (words) => forbid(text, item.label, words),
      });
      return h("li.verdict", givenReason(item, hasModel), details(text, item.label), corrections);
    };
    const drawOther = ({ label, score, obstacles = [], rule }, index) => {
      const onclick = () => pin(text, [...(project.singleLabel ? [] : without(label)), label]);
      const pinning = h(
        "button.quiet.inline",
        { id: `pin-with-${index}`, onclick },
        say("It should have this: pin", "应有此标签：固定"),
      );
      const head = h(
        "p.controls",
        labelChip(label),
        h(
          "span.note.grow",
          score != null && !obstacles.some((x) => x.kind === "low_score") && scoreWords(score),
        ),
        pinning,
      );
      return h(
        "li.verdict",
        head,
        obstacles.map((x) => h("p", obstacleWords(x))),
        rule && ruleLine(rule),
        details(text, label),
      );
    };
    const marks = given.flatMap(({ label, spans }) => spanMarks(spans, { label }));
    const showAll = () => {
      showsAll = true;
      run();
    };
    const source = hasModel
      ? say(
          "By the current model, under the rules and phrases as they are now.",
          "由当前模型按现有规则和短语判断。",
        )
      : say("By the rules alone: there is no model yet.", "尚无模型，仅按规则判断。");
    fill(
      result,
      text.trim() && [
        panel(
          "given",
          given.length ? say("Its labels", "得到的标签") : say("It gets no label", "没有得到标签"),
          note(source, truth && [" ", tag("new", say("pinned: ", "已固定：") + labelList(truth))]),
          marks.length > 0 && h("div.subject", markedText(text, marks)),
          h("ol", given.map(drawGiven)),
        ),
        others.length > 0 &&
          panel(
            "others",
            say("Why not another?", "为什么不是其他标签？"),
            h("ol", (showsAll ? others : others.slice(0, OTHERS_SHOWN)).map(drawOther)),
            !showsAll &&
              others.length > OTHERS_SHOWN &&
              h(
                "div.controls",
                h(
                  "button",
                  { id: "all-labels", onclick: showAll },
                  say(`Show all ${others.length}`, `显示全部 ${others.length} 个`),
                ),
              ),
          ),
      ],
    );
    fill(pinned, pinsPanel(pins, { use, unpin: (text) => pin(text, null) }));
  }

  input.oninput = () => {
    fill(messages);
    run();
  };
  run();
  const take = h(
    "button.quiet",
    { id: "example", onclick: example },
    say("Take one of my texts", "随机取一条文本"),
  );
  const asking = h(
    "section.panel",
    h("div.controls", h("h2.grow", say("Try a text", "试一试")), take),
    input,
  );
  return h("div.split.main-first", h("div.rows", asking, messages, result), pinned);
}

const scoreWords = (score) => say(` Score ${score.toFixed(2)}`, ` 得分 ${score.toFixed(2)}`);

function givenReason({ label, kind, score, rule }, hasModel) {
  const meaning = h("span.note", kindMeaning(kind), hasModel && scoreWords(score));
  return [h("p.controls", labelChip(label), tag(kind, kindName(kind)), meaning), rule && ruleLine(rule)];
}

function correctionForm(index, clause, { pin, forbid }) {
  const words = h("input.grow", { id: `words-${index}`, value: clause });
  return form(
    "form.controls",
    () => forbid(words.value),
    h("b.note", say("Wrong?", "标错了？")),
    h(
      "button",
      { id: `pin-without-${index}`, type: "button", onclick: pin },
      say("Pin without it", "固定为无此标签"),
    ),
    h("label.note", { for: words.id }, say("or, wherever a text has", "或者，凡文本含有")),
    words,
    h("button", { id: `forbid-${index}` }, say("Forbid it", "即禁止此标签")),
  );
}

// What `nre explain` prints, fetched when it is opened.
function details(text, label) {
  const body = h("pre.output");
  const ontoggle = async () => {
    body.textContent ||= await ask("try/explain", { text, label }).then(
      (x) => x.explanation,
      (error) => error.message,
    );
  };
  return h("details", { ontoggle }, h("summary", say("Step by step", "逐步分析（英文）")), body);
}

function pinsPanel(pins, { use, unpin }) {
  const item = ({ text, labels }) =>
    h(
      "li.verdict",
      h("button.item", { onclick: () => use(text) }, text.slice(0, 200)),
      h(
        "p.controls",
        h("b.note.grow", labelList(labels)),
        h("button.quiet.inline", { onclick: () => unpin(text) }, say("Unpin", "取消固定")),
      ),
    );
  return h(
    "section.panel",
    { id: "pins" },
    h("h3", say("Pinned cases", "固定的用例"), ` · ${number(pins.length)}`),
    note(say("A fit that gets one of these wrong is refused.", "只要判错其中一条，训练结果就不会被采用。")),
    pins.length > 0 && [h("ol", pins.toReversed().map(item)), note(savedIn(project.files.pinned))],
  );
}
