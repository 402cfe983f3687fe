// The report from top to bottom. `data` is what `report_data` returns.

function drawReport(data) {
  return [
    h("div", h("h1", headline(data)), note(scope(data))),
    driftNotice(data),
    verdictNotice(data),
    unnamedNotice(data),
    changeCards(data),
    h("div.pair", data.curve.length > 0 && curvePanel(data), kindsPanel(data)),
    textsPanel(data),
    labelsPanel(data),
    rulesPanel(data),
    data.summary && summaryPanel(data.summary),
  ];
}

const sideNames = ({ names }) =>
  names ? say(["Old", "New"], ["旧版", "新版"]) : say(["Regex", "Model"], ["正则", "模型"]);

// The sides as they are called within a sentence.
const sidePhrases = ({ names }) =>
  names
    ? say(["the old version", "the new version"], ["旧版", "新版"])
    : say(["a regex", "the model"], ["正则", "模型"]);

const changeGroups = (data) => (data.labelled ? ["gained", "lost", "wrong"] : ["added", "dropped"]);

function headline(data) {
  const { total, rows, names } = data;
  const [old, now] = sideNames(data);
  const [subject, rival, s] = names
    ? ["The new version", "The old one", "s"]
    : ["The model", "The regexes", ""];
  if (total.new?.true) {
    const [found, all, before] = [total.new.right, total.new.true, total.old.right].map(number);
    return say(
      `${subject} finds ${found} of ${all} true labels. ${rival} find${s} ${before}.`,
      `${all} 个真实标签中，${now}找到 ${found} 个，${old}找到 ${before} 个。`,
    );
  }
  const [given, all, before] = [total.texts.new ?? 0, rows.length, total.texts.old ?? 0].map(number);
  return say(
    `${subject} labels ${given} of ${all} texts. ${rival} label${s} ${before}.`,
    `${all} 条文本中，${now}标出 ${given} 条，${old}标出 ${before} 条。`,
  );
}

function scope({ rows, labelled, scored, rules }) {
  const [texts, known, fair, count] = [rows.length, labelled, scored, rules.length].map(number);
  const sizes = say(
    `Texts: ${texts}. Labelled: ${known}. Rules: ${count}. `,
    `文本 ${texts} 条，已标注 ${known} 条，规则 ${count} 条。`,
  );
  if (!scored) {
    const need = "Precision and recall need randomly chosen texts with true labels.";
    return sizes + say(need, "要得到精确率和召回率，需要标注随机抽取的文本。");
  }
  const random = say(
    `Precision and recall count only the ${fair} that were picked at random. `,
    `精确率和召回率只按随机抽取的 ${fair} 条计算。`,
  );
  const caution = say(
    "The figures hold for new texts only if the model was not fitted on these labels.",
    "只有模型未用这些标注训练过，这些数字才适用于新文本。",
  );
  return sizes + (scored < labelled ? random : "") + caution;
}

function unnamedNotice({ unnamed }) {
  const listed = unnamed.slice(0, 12).map(([label, count]) => `${label} (${number(count)})`);
  if (unnamed.length > listed.length) listed.push(say(`${unnamed.length} in all`, `共 ${unnamed.length} 种`));
  const intro = say(
    "No rule names these true labels, so they count as no label, and are not in the recall: ",
    "以下真实标签没有对应的规则，按无标签处理，不计入召回率：",
  );
  return listed.length > 0 && notice("kept", intro + listed.join(say(", ", "、")));
}

function driftSign({ name, fit, now }) {
  const [before, after] = [fit, now].map((x) => (name === "length" ? number(Math.round(x)) : percent(x, 0)));
  return {
    hit_rate: say(
      `Rules hit ${after} of them (${before} in the fit).`,
      `规则命中率为 ${after}（训练时 ${before}）。`,
    ),
    label_shares: say(`Their mix of labels differs by ${after}.`, `标签构成相差 ${after}。`),
    length: say(
      `They have about ${after} characters (${before} in the fit).`,
      `长度约 ${after} 字（训练时 ${before} 字）。`,
    ),
    unknown_words: say(
      `${after} of their words are unknown (${before} in the fit).`,
      `生词占 ${after}（训练时 ${before}）。`,
    ),
  }[name];
}

function driftNotice({ drift }) {
  const warning = say(
    "These texts are unlike those of the fit, so its estimate does not apply to them. ",
    "这些文本与训练文本差别明显，训练时的估计不再适用。",
  );
  return drift.length > 0 && notice("doubt", h("b", warning), drift.map(driftSign).join(" "));
}

function verdictNotice({ verdict }) {
  if (!verdict) return null;
  const sentence = ([metric, name]) => {
    const { better, interval, p_value } = verdict[metric];
    const [low, high] = interval.map(changeInPoints);
    const outcome = {
      new: say("the new version is better", "新版更好"),
      old: say("the old version is better", "旧版更好"),
      null: say("the difference could be chance", "差异可能出于偶然"),
    }[better];
    const p = p_value < 0.001 ? "p < 0.001" : `p = ${p_value.toFixed(3)}`;
    const range = say(
      [" (95% interval ", low, " to ", high, ` points, ${p}).`],
      ["（95% 区间 ", low, " 至 ", high, ` 个百分点，${p}）。`],
    );
    return h("p", h("b", name + say(": ", "：")), outcome, range);
  };
  const metrics = { f1: "F1", precision: say("Precision", "精确率"), recall: say("Recall", "召回率") };
  return notice(
    { new: "good", old: "bad", null: "kept" }[verdict.f1.better],
    Object.entries(metrics).map(sentence),
  );
}

function changeCards(data) {
  const groups = changeGroups(data).map((group) => groupCard(data, group));
  return h("div.cards", mainCards(data), groups);
}

function mainCards({ total, rows }) {
  const { old, new: now, texts } = total;
  if (!now) {
    const [before, after] = [texts.old, texts.new].map((count) => (count ?? 0) / rows.length);
    const meaning = note(say("texts with at least one label", "至少有一个标签的文本"));
    return ratioCard(say("Coverage", "覆盖率"), before, after, meaning);
  }
  const card = (name, base, interval) =>
    ratioCard(name, old.right / old[base], now.right / now[base], now[base] > 0 && intervalNote(interval));
  return [
    card(say("Recall", "召回率"), "true", total.recallInterval),
    card(say("Precision", "精确率"), "given", total.precisionInterval),
  ];
}

function groupCard(data, group) {
  const { texts } = data.total;
  const before = group === "wrong" && number(texts.old_wrong ?? 0);
  const [old, now] = sideNames(data).map((name) => name.toLowerCase());
  const meaning = before
    ? say(`texts with a false label: ${old} → ${now}`, `带有错误标签的文本：${old} → ${now}`)
    : groupMeaning(data, group);
  const contents = [h("h3", groupName(group)), figure(number(texts[group] ?? 0), before), note(meaning)];
  return textsLink(`a.card.${group}`, { group }, contents);
}

function kindsPanel({ kinds, scored }) {
  const rows = Object.entries(kinds).map(([kind, tally]) => ({ kind, ...tally }));
  const given = rows.reduce((sum, row) => sum + row.given, 0);
  const shares = rows.map((row) => row.given > 0 && h(`i.${row.kind}`, { style: { flex: row.given } }));
  const draw = ({ kind }) => h("div", tag(kind, kindName(kind)), note(kindMeaning(kind)));
  const columns = [
    { name: say("Evidence", "依据"), words: true, value: (row) => row.kind, draw },
    { name: say("Labels", "标签数"), value: (row) => row.given },
    ratioColumn(say("Share", "占比"), (row) => [row.given, given]),
    scored && ratioColumn(say("Precision", "精确率"), (row) => [row.right, row.scored]),
  ];
  const heading = say("Where the labels come from", "标签的来源");
  return panel("kinds", heading, h("div.stack", shares), dataTable("kinds", columns, rows));
}

function summaryPanel({ texts, labelled, hits, estimate, notes }) {
  const sizes = say(
    `Fitted on ${counted(texts, "text")}, ${number(labelled)} labelled. The regexes hit ${number(hits)}. `,
    `训练用了 ${number(texts)} 条文本，其中已标注 ${number(labelled)} 条，正则命中 ${number(hits)} 条。`,
  );
  const measured = estimate
    ? say(
        `On ${number(estimate.texts)} held-out labels of its own, the fit measured a precision of ` +
          `${percent(estimate.precision)} and a recall of ${percent(estimate.recall)}. ` +
          "That describes the fit's texts, and need not hold for those of this report.",
        `训练时在 ${number(estimate.texts)} 条留出的标注上测得精确率 ${percent(estimate.precision)}、` +
          `召回率 ${percent(estimate.recall)}。这反映的是训练文本，未必适用于本报告的文本。`,
      )
    : say("The fit could not measure precision.", "训练时未能测量精确率。");
  return panel(
    "summary",
    say("About the fit", "关于训练"),
    h("p", sizes + measured),
    notes.map((x) => note(translated(x))),
  );
}
