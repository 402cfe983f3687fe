// What both pages are built from.

const LONG_TEXT = 300;
const CONTEXT = 40;
const TABLE_ROWS = 20;
const HUES = 8;
const HAN = /\p{Script=Han}/u;

const note = (...children) => h("p.note", ...children);
const notice = (tone, ...children) => h(`div.notice.${tone}`, ...children);
const tag = (tone, words) => h(`span.tag.${tone}`, words);
const panel = (id, heading, ...children) => h("section.panel", { id }, h("h2", heading), ...children);

function languageButton() {
  const other = say("zh", "en");
  const onclick = () => address.go({ lang: other }, { replace: true });
  return h("button.quiet", { id: "language", lang: other, onclick }, say("中文", "English"));
}

// A label keeps its colour throughout a page.
const hues = new Map();
const hueOf = (label) => `hue${hues.get(label) ?? hues.set(label, hues.size % HUES).get(label)}`;
const labelChip = (label) => h(`b.chip.${hueOf(label)}`, label);

const kindName = (kind) =>
  ({ exact: say("exact", "精确"), soft: say("soft", "近义"), learned: say("learned", "习得") })[kind];

const kindMeaning = (kind) =>
  ({
    exact: say("A regex fired.", "正则命中。"),
    soft: say("A rule matched in other words.", "文本换了说法，仍符合规则。"),
    learned: say("No rule matched. The model learned it from the texts.", "没有规则命中，模型从文本中学得。"),
  })[kind];

const ruleName = ({ id, file, sheet, row }) =>
  present([id, file, sheet, say(`${sheet ? "row" : "line"} ${row}`, `第 ${row} 行`)]).join(" · ");
const ruleLine = (rule) => h("p.rule", h("span", ruleName(rule)), say(": ", "："), h("code", rule.source));

// Runs of letters under the same marks. Spans count code points and JavaScript UTF-16 units, hence arrays.
function stretches(text, marks, search) {
  const letters = [...text];
  const found = [];
  let place = 0;
  for (const [index, piece] of (search ? text.split(search) : []).entries()) {
    const start = place;
    place += [...piece].length;
    if (index % 2) found.push({ start, end: place });
  }
  const edges = new Set([
    0,
    letters.length,
    ...[...marks, ...found].flatMap(({ start, end }) => [start, end]),
  ]);
  const cuts = [...edges].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const covers = (span) => span.start < end && end <= span.end;
    return {
      end,
      letters: letters.slice(cuts[index], end),
      marks: marks.filter(covers),
      found: found.some(covers),
    };
  });
}

// `marks` are { start, end, label, pattern, tone }. One without a tone has its label's colour, and the last
// such mark of each label is followed by its name.
// Of a long text, what lies far from any highlight is folded into a button.
function markedText(text, marks = [], { search = null, folds = true, names = true } = {}) {
  const named = marks
    .filter((mark) => names && mark.start < mark.end && !mark.tone)
    .sort((a, b) => a.end - b.end);
  const lastEnds = [...new Map(named.map((mark) => [mark.label, mark.end]))];
  const draw = ({ end, letters, marks: own, found }, index, parts) => {
    const piece = (from, to) => letters.slice(from, to).join("");
    const words = found ? h("span.found", piece()) : piece();
    if (own.length) {
      const title = own.map(({ label, pattern }) => (pattern ? `${label}: ${pattern}` : label)).join("\n");
      const tone = own.find((mark) => mark.tone)?.tone ?? hueOf(own[0].label);
      const ending = lastEnds.filter(([, at]) => at === end).map(([label]) => label);
      return [
        h(`mark.${tone}`, { title }, words),
        ending.map((x) => h(`sup.${hueOf(x)}`, { "data-label": x })),
      ];
    }
    const head = index ? CONTEXT : parts.length > 1 ? 0 : LONG_TEXT / 2;
    const tail = letters.length - (index < parts.length - 1 ? CONTEXT : 0);
    if (found || !folds || text.length <= LONG_TEXT || tail - head <= CONTEXT) return words;
    const onclick = ({ target }) => {
      const opened = h("span", { tabindex: -1 }, piece(head, tail));
      target.replaceWith(opened);
      opened.focus({ preventScroll: true });
    };
    const title = say("Show the text in between", "展开中间的文字");
    return [piece(0, head), h("button.fold", { title, "aria-label": title, onclick }, "…"), piece(tail)];
  };
  return h("p.text", { lang: HAN.test(text) && "zh", dir: "auto" }, stretches(text, marks, search).map(draw));
}

const bars = (before, after) =>
  h(
    "div.bars",
    { "aria-hidden": true },
    Object.entries({ old: before, new: after }).map(([side, share]) =>
      h(`i.${side}`, { style: { width: percent(share || 0) } }),
    ),
  );

const figure = (after, before) => h("p.figure", before && h("span.before", `${before} → `), after);

const intervalNote = ([low, high]) =>
  note(
    say(`90% interval ${percent(low)} to ${percent(high)}`, `90% 区间 ${percent(low)} 至 ${percent(high)}`),
  );

const ratioCard = (name, before, after, ...below) =>
  h("div.card.wide", h("h3", name), figure(percent(after), percent(before)), bars(before, after), below);

// What a fit measured on labels that it held out, beside the regexes.
const estimateCards = (found) =>
  h(
    "div.cards",
    ratioCard(say("Recall", "召回率"), found.regex_recall, found.recall, intervalNote(found.recall_interval)),
    ratioCard(
      say("Precision", "精确率"),
      found.regex_precision,
      found.precision,
      intervalNote(found.precision_interval),
    ),
  );

// A column is { name, value(row), draw(row), hint, words }. The order is kept in the address under `id`.
function dataTable(id, allColumns, rows) {
  const columns = present(allColumns);
  const scroller = h("div.scroll", {
    id: `${id}-scroll`,
    tabindex: 0,
    role: "region",
    "aria-labelledby": id,
  });
  const foot = h("div.controls");
  let showsAll = rows.length <= TABLE_ROWS + 5;
  let order;
  const heading = ({ name, hint, words }, index) => {
    const sorted = { [index + 1]: "ascending", [-index - 1]: "descending" }[order];
    const isUp = sorted ? sorted === "descending" : words;
    const onclick = () => address.go({ [id]: isUp ? index + 1 : -index - 1 }, { replace: true });
    const button = h("button", { id: `${id}-sort-${index}`, title: hint, onclick }, name);
    return h(words ? "th.words" : "th", { scope: "col", "aria-sort": sorted }, button);
  };
  const cell = ({ value, draw, words }, row, index) => {
    const selector = `${index ? "td" : "th"}.${words ? "words" : value(row) ? "" : "zero"}`;
    return h(selector, { scope: !index && "row" }, draw ? draw(row) : number(value(row)));
  };
  const draw = () => {
    const sorted = sortRows(rows, columns[Math.abs(order) - 1], Math.sign(order));
    const shown = showsAll ? sorted : sorted.slice(0, TABLE_ROWS);
    const body = shown.map((row) =>
      h(
        "tr",
        columns.map((column, index) => cell(column, row, index)),
      ),
    );
    fill(scroller, h("table", h("thead", h("tr", columns.map(heading))), h("tbody", body)));
    const onclick = () => {
      showsAll = true;
      draw();
      scroller.focus({ preventScroll: true });
    };
    const [some, all] = [shown.length, rows.length].map(number);
    fill(
      foot,
      !showsAll && [
        h("span.note", say(`${some} of ${all} rows`, `共 ${all} 行，显示 ${some} 行`)),
        h("button", { onclick }, say("Show all", "显示全部")),
      ],
    );
  };
  return followAddress(h("div.table", scroller, foot), () => {
    if (order === Number(address.get(id))) return;
    order = Number(address.get(id)) || 0;
    draw();
  });
}

// Rows without a value come last in either direction.
function sortRows(rows, column, direction) {
  if (!column) return rows;
  const collator = new Intl.Collator(language(), { numeric: true });
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  return rows
    .map((row) => [column.value(row), row])
    .sort(([a], [b]) => Number.isNaN(a) - Number.isNaN(b) || direction * compare(a, b) || 0)
    .map(([, row]) => row);
}

// `parts` gives a row's numerator and denominator.
function ratioColumn(name, parts) {
  const value = (row) => parts(row)[0] / parts(row)[1];
  return {
    name,
    value,
    draw: (row) => h("span", { title: parts(row).map(number).join(" / ") }, percent(value(row))),
  };
}

// The buttons are never `disabled`, which would drop the focus.
function pager(id, page, size, total, turn) {
  const [first, last, all] = [page * size + 1, Math.min(total, (page + 1) * size), total].map(number);
  const button = (name, words, to) => {
    const exists = to >= 0 && to * size < total;
    return h(
      "button",
      { id: `${id}-${name}`, "aria-disabled": !exists, onclick: () => exists && turn(to) },
      words,
    );
  };
  const range = total
    ? say(`${first}–${last} of ${all}`, `第 ${first}–${last} 条，共 ${all} 条`)
    : say("Nothing matches.", "没有符合条件的内容。");
  return h(
    "div.controls",
    h("span.note.grow", { id: `${id}-range`, role: "status" }, range),
    total > size && [
      button("previous", say("Previous", "上一页"), page - 1),
      button("next", say("Next", "下一页"), page + 1),
    ],
  );
}
