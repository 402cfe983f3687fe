// The tables by label and by rule.

function labelsPanel(data) {
  const [old, now] = sideNames(data);
  const count = (name, key, hint) => ({ name, hint, value: (row) => row.texts[key] ?? 0 });
  const measure = (english, chinese, base) => {
    const of = (side, name) =>
      ratioColumn(say(`${name} ${english}`, name + chinese), (row) => [row[side].right, row[side][base]]);
    const [before, after] = [of("old", old), of("new", now)];
    const value = (row) => after.value(row) - before.value(row);
    const name = say(`Change in ${english}`, `${chinese}变化`);
    return [before, after, { name, value, draw: (row) => changeInPoints(value(row)) }];
  };
  const link = ({ label }) => textsLink("a", { label }, labelChip(label));
  const columns = [
    { name: say("Label", "标签"), words: true, value: (row) => row.label, draw: link },
    count(say(`${old} texts`, `${old}标出`), "old"),
    count(say(`${now} texts`, `${now}标出`), "new"),
    data.scored && [measure("precision", "精确率", "given"), measure("recall", "召回率", "true")],
    changeGroups(data).map((group) => count(groupName(group), group, groupMeaning(data, group))),
    data.labelled && count(say(`${old} wrong`, `${old}错误`), "old_wrong"),
  ];
  return panel("by-label", say("By label", "按标签"), dataTable("by-label", columns, data.labels));
}

function changeInPoints(change) {
  if (!Number.isFinite(change)) return "–";
  const tone = change > 0 ? "good" : change < 0 ? "bad" : "kept";
  const words = (100 * change).toFixed(1).replace("-", "−");
  return h(`span.change.${tone}`, change > 0 ? `+${words}` : words);
}

function rulesPanel({ rules, rows, scored }) {
  const isDead = (rule) => !rule.hits.given && !rule.soft.given && !rule.vetoed;
  const link = ({ label, line }, group, words) => textsLink("a", { label, rule: line, group }, words);
  const source = (rule) => [h("code", rule.source), " ", isDead(rule) && tag("doubt", say("dead", "未命中"))];
  const precision = (name, key) => scored && ratioColumn(name, (rule) => [rule[key].right, rule[key].scored]);
  const columns = [
    {
      name: say("Rule", "规则"),
      words: true,
      value: (x) => x.line,
      draw: (x) => link(x, "all", ruleName(x)),
    },
    { name: say("Label", "标签"), words: true, value: (x) => x.label, draw: (x) => labelChip(x.label) },
    { name: say("Pattern", "表达式"), words: true, value: (x) => x.source, draw: source },
    { name: say("Hits", "命中"), value: (x) => x.hits.given },
    ratioColumn(say("Coverage", "覆盖率"), (x) => [x.hits.given, rows.length]),
    { name: say("Overlap", "重叠"), value: (x) => x.overlap },
    { name: say("Conflict", "冲突"), value: (x) => x.conflict },
    {
      name: groupName("vetoed"),
      value: (x) => x.vetoed,
      draw: (x) => (x.vetoed ? link(x, "vetoed", number(x.vetoed)) : "0"),
    },
    precision(say("Precision", "精确率"), "hits"),
    { name: say("Soft", "近义命中"), value: (x) => x.soft.given },
    precision(say("Soft precision", "近义精确率"), "soft"),
  ];
  const dead = number(rules.filter(isDead).length);
  const legend = say(
    `Dead rules, which match none of these texts, even softly: ${dead}. Overlap counts a rule's hits where ` +
      "another rule fires too, and conflict those where that rule has another label. " +
      "Soft counts the labels given through this rule in other words.",
    `对这些文本既无精确命中也无近义命中的规则：${dead} 条。“重叠”指另有规则同时命中，` +
      "“冲突”指那条规则属于其他标签，“近义命中”指文本换了说法而经由本规则得到标签。",
  );
  return panel("by-rule", say("By rule", "按规则"), note(legend), dataTable("by-rule", columns, rules));
}
