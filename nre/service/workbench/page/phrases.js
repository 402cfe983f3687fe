// What the model takes each phrase of a rule to mean, for the owner to accept or strike out.

function phrasesView() {
  const [messages, table] = [h("div.rows"), h("div.rows", loading())];
  const act = actions(messages);
  const hint = say("Search the phrases", "搜索短语");
  const search = h("input", { id: "find-phrase", type: "search", placeholder: hint, "aria-label": hint });
  const [phrase, standIn] = [
    h("input", { id: "new-phrase", list: "rule-phrases", required: true, autocomplete: "off" }),
    h("input", { id: "new-stand-in", required: true }),
  ];
  const known = h("datalist", { id: "rule-phrases" });
  let book;

  const decide = (entry, keep) =>
    ask("phrases/decide", { label: entry.label, phrase: entry.phrase, stand_in: entry.stand_in, keep });

  function decision(entry) {
    const node = h("div.controls.decision");
    const button = (keep, words) => {
      const onclick = () =>
        act(async () => {
          const chosen = entry.keep === keep ? null : keep;
          await decide(entry, chosen);
          entry.keep = chosen;
          draw();
        });
      const id = `${keep ? "accept" : "strike"}-${book.entries.indexOf(entry)}`;
      return h(
        `button.toggle.${keep ? "good" : "bad"}`,
        { id, "aria-pressed": entry.keep === keep, onclick },
        words,
      );
    };
    const draw = () =>
      fill(node, button(true, say("✓ Accept", "✓ 采纳")), button(false, say("✕ Strike", "✕ 剔除")));
    return draw();
  }

  function example({ example: text, stand_in, label }) {
    const at = text.toLowerCase().indexOf(stand_in.toLowerCase());
    const marks = at < 0 ? [] : [markAt(text, at, stand_in, { label })];
    return h("div.example", markedText(text, marks, { names: false }));
  }

  function draw() {
    const query = search.value.trim().toLowerCase();
    const entries = book.entries.filter((x) =>
      `${x.label} ${x.phrase} ${x.stand_in}`.toLowerCase().includes(query),
    );
    const pair = (x) => h("span", h("span.note", x.phrase, " → "), h("b", x.stand_in));
    const columns = [
      {
        name: say("Phrase → stand-in", "短语 → 近义说法"),
        words: true,
        value: (x) => `${x.phrase} ${x.stand_in}`,
        draw: pair,
      },
      { name: say("Your decision", "您的决定"), words: true, value: (x) => String(x.keep), draw: decision },
      {
        name: say("Label", "标签"),
        words: true,
        value: (x) => x.label ?? "",
        draw: (x) => x.label && labelChip(x.label),
      },
      { name: say("Texts", "文本数"), value: (x) => x.texts },
      {
        name: say("Labelled right", "标注吻合"),
        value: (x) => x.right / x.judged,
        draw: (x) => (x.judged ? `${x.right} / ${x.judged}` : "–"),
      },
      { name: say("Example", "示例"), words: true, value: (x) => x.example, draw: example },
    ];
    const none = book.hasBook
      ? say("There are no such phrases.", "没有符合条件的短语。")
      : [
          say(
            "The phrase book is made by a fit, unless that is a light one. ",
            "短语表在训练时生成（轻量模型除外）。",
          ),
          addressLink("a", { view: "fit" }, say("Fit a model", "去训练模型")),
        ];
    fill(table, entries.length ? dataTable("phrase-order", columns, entries) : notice("kept", none));
    fill(
      known,
      book.phrases.map((value) => h("option", { value })),
    );
  }

  // Counting takes the model a while, and must not hold up a decision.
  const load = latest(async () => {
    try {
      book = await ask("phrases/list");
      book.labels.forEach(hueOf);
      draw();
    } catch (error) {
      fill(table, failure(error.message));
    }
  });

  const submit = () => {
    act(async () => {
      await decide({ label: null, phrase: phrase.value, stand_in: standIn.value }, true);
      [search.value, standIn.value] = [standIn.value.trim(), ""];
      load();
    });
  };
  search.oninput = () => book && draw();
  load();
  const intro = say(
    "These are the other words that the model takes a rule's phrase to mean. What you accept or strike out is binding, in Try a text at once and in the next fit. ",
    "模型认为这些说法与规则中的短语同义。您采纳或剔除后，“试一试”立即遵从，下次训练也会遵从。",
  );
  const adding = form(
    "form.controls.ends",
    submit,
    field(say("A rule's phrase", "规则中的短语"), phrase),
    known,
    field(say("also means", "也可以说成"), standIn),
    h("button", { id: "add-phrase" }, say("Add", "添加")),
  );
  return h(
    "div.rows",
    h(
      "section.panel",
      { id: "phrase-book" },
      h("div.controls", h("h2.grow", say("Phrase book", "短语表")), search),
      note(intro, savedIn(project.files.phrases)),
      table,
    ),
    messages,
    panel("own-phrase", say("Add your own", "自行添加"), adding),
  );
}
