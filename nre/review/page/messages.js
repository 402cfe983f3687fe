// The commands speak English. What an owner meets most is said in Chinese too, and the rest as it came.

// prettier-ignore
const CHINESE = [
  // Errors in a rule.
  [/^missing \), unterminated.*/, "括号没有闭合。请补上半角的 )；若指括号本身，请写 \\(。"],
  [/^unbalanced parenthesis.*/, "多了一个右括号。请补上半角的 (；若指括号本身，请写 \\)。"],
  [/^unterminated character set.*/, "方括号没有闭合。请补上 ]；若指方括号本身，请写 \\[。"],
  [/^nothing to repeat.*/, "量词前面没有内容。任意文字请写 .*；若指 *、+、? 本身，请在前面加 \\。"],
  [/^multiple repeat.*/, "量词重复了。请只留一个。"],
  [/^min repeat greater.*/, "重复次数的下限大于上限。请把较小的数写在前面。"],
  [/^bad character range (.*?)\. .*/, "字符范围 $1 无效。请把较小的一端写在前面；若指连字符本身，请写 \\-。"],
  [/^(.*)\. This is not Python's syntax\. Give (.*)\./, "这不是 Python 的正则语法（$1）。请在启动时加上 $2。"],
  [/^bad escape.*/, "转义无效。若指反斜杠本身，请写 \\\\。"],
  [/^look-behind requires fixed-width.*/, "后顾断言的长度必须固定。请按长度分开写，或改用排除条件。"],
  [/^(.*)\. Rules follow the syntax of Python's re\./, "不符合 Python 正则语法（$1）。"],
  [/^no word list or sub-pattern is named (.*?)\. .*/, "没有名为 $1 的词表或子模式。"],
  [/^the rule has no label.*/, "请填写标签。"],
  [/^no rule after the label.*/, "请填写要匹配的内容。"],
  [/^the label (.*) looks like a rule.*/, "标签 $1 看起来像一条规则，请检查是否填反了。"],
  [/^.* restricts the label (.*), which no rule gives.*/, "没有任何规则给出标签 $1，请检查拼写。"],

  // Lint's warnings.
  [/^the negative part matches wherever.*/, "凡是命中的文本都会被排除，这条规则永远不会生效。请收窄排除条件。"],
  [/^duplicate of line (\d+).*/, "与第 $1 行重复，请删除其中一条。"],
  [/^duplicate of (.*)\. Delete.*/, "与 $1 重复，请删除其中一条。"],
  [/^(.*) has the same pattern under the label (.*), so they.*/, "标签 $2 已有相同的规则（$1），两者总会同时命中。"],
  [/^an empty branch matches every text.*/, "空的分支会命中所有文本，请删掉多余的 |。"],
  [/^an empty branch makes its group optional.*/, "空的分支使整组可有可无。请删掉多余的 |；若确有此意，请写 (...)?。"],
  [/^nothing here is required.*/, "这里没有必须出现的内容，会命中所有文本。"],
  [/^\\b finds no boundary between two Chinese.*/, "两个中文词之间没有 \\b 边界，请删掉它。"],
  [/^\\b finds no boundary between Chinese and.*/, "中文与字母、数字之间没有 \\b 边界，请写 (?a:\\b)。"],
  [/^a doubled backslash.*/, "两个反斜杠匹配的是反斜杠本身。如果是从代码里复制的，请改成一个。"],
  [/^the full-width ＠＠.*/, "全角的 ＠＠ 只是普通文字。请把排除条件填到下一栏。"],
  [/^the full-width ｜.*/, "全角的 ｜ 只是普通文字，不表示“或”。请改用半角的 |。"],
  [/^full-width （）.*/, "全角的（）只是普通文字，不能分组。请改用半角的 ( )。"],
  [/^a full-width ＊.*/, "全角的 ＊、＋、？ 只是普通文字。请改用半角的 *、+、?。"],
  [/^(.*) has .*, so it is plain text and no quantifier\. Write (.*)\./, "$1 含有全角字符或空格，只是普通文字。请写 $2。"],
  [/^this is one phrase, not a list.*/, "这会被当作一整句话，而不是词表。请用 | 连接各个词。"],

  // Saving.
  [/^(.*) is open in a spreadsheet.* delete (.*) if it is closed\./, "$1 正在表格软件中打开，那边保存时会覆盖本次修改。请先关闭它；如果已经关闭，请删除 $2。"],
  [/^Cannot write (.*?): .*If it is open in Excel.*/, "无法写入 $1，文件未改动。如果它正在 Excel 中打开，请先关闭。"],
  [/^(.*) would not read back as meant.*/, "这样修改会改变 $1 中的其他内容，或无法被正确读出，因此未保存。请直接编辑该文件。"],
  [/^(.*) has just been changed by another program.*/, "$1 刚被其他程序修改，请重试。"],
  [/^This rule has been changed or deleted elsewhere.*/, "这条规则已在别处被修改或删除，请刷新页面。"],
  [/^(.*) cannot be edited here.*/, "$1 无法在这里修改，请直接编辑该文件。"],
  [/^This file has no quotes.*/, "这个文件的单元格不能包含制表符或换行。"],
  [/^The cell (\w+) holds a formula.*/, "单元格 $1 是公式，请在表格软件中修改。"],
  [/^This table has no column for exclusions.*/, "这张表没有排除条件列，请先在文件中添加。"],
  [/^Here a label is the name of a sheet or file.*/, "这里的标签就是工作表名或文件名。要用别的标签，请新建或重命名工作表或文件。"],
  [/^The text does not have these words.*/, "文本中没有这些文字，这条规则对它不起作用。"],
  [/^A fit is under way.*/, "已有训练正在进行，或有新模型等待保留或放弃。"],
  [/^That model has been kept or discarded.*/, "该模型已在另一个标签页中被保留或放弃。"],
  [/^No rule has the phrase (.*)\. Choose.*/, "没有任何规则含有短语 $1，请从列表中选择。"],

  // A fit's stages, notes and failures.
  [/^Reading the texts$/, "读取文本"],
  [/^Training the modules$/, "训练近义匹配模块"],
  [/^Distillation (\d+) of (\d+)$/, "学习规则与标注（第 $1 轮，共 $2 轮）"],
  [/^The texts are a sample of the (.*) distinct.*/, "训练用的是从 $1 条不同文本中抽取的样本。"],
  [/^The labelled texts are not a fair sample: (.*)\. They can.*/, "已标注文本不是随机样本（$1），可用于训练，但不能用来测量效果。请标注随机抽取的文本，包括没有标签的。"],
  [/^(.*) texts have conflicting labels.*/, "$1 条文本的标注互相矛盾，以多数为准，持平则视为未标注。"],
  [/^That is too little to learn from.* needs (\d+) texts .* of (\d+) labelled.*/, "数据太少，模型只能给出正则的标签。至少需要 $1 条被规则命中的文本，或 $2 条随机抽取的已标注文本。"],
  [/^(\d+) of (\d+) pinned cases fail.*/, "$2 条固定用例中有 $1 条未能判对（lacks 为缺少的标签，gets 为多出的标签）："],
  [/^Add a rule for a label that is lacking.*/, "请为缺少的标签添加规则，或用 !标签 规则禁止多出的标签。"],
];

function translated(message) {
  const line = (english) => {
    const [pattern, chinese] = CHINESE.find(([known]) => known.test(english)) ?? [];
    return pattern ? english.replace(pattern, chinese) : english;
  };
  return say(message, message.split("\n").map(line).join("\n"));
}
