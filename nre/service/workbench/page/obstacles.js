// Why a label was not given. The server words it in English, and gives its parts for Chinese.

function obstacleWords({ kind, words, numbers, sentence }) {
  // The owner knows a module by its words.
  const plain = (text) =>
    text.replace(
      /(?:Find|Exact)_(?:Positive|Negative)\(((?:\\.|[^\\)])*)\)(?:\/[aims]+)?/g,
      (_, x) => `“${x.trim()}”`,
    );
  const [a, b, c] = words.map((x) => plain(x).replace(/^line (\d+)/, "第 $1 行"));
  const [m, n] = numbers.map((x) => (["too_far", "too_near"].includes(kind) ? number(x) : x.toFixed(2)));
  const chinese = {
    not_found: `文本中没有 ${a}。`,
    unlike: `文本中没有 ${a}；最接近的是“${b}”，得分只有 ${m}。`,
    negated: `“${b}”被否定了，或与 ${a} 意思相反。`,
    order: `顺序不对：“${a}”应在“${b}”之前。`,
    too_far: `“${a}”与“${b}”相隔 ${m} 字，规则最多允许 ${n} 字。`,
    too_near: `“${a}”与“${b}”相隔 ${m} 字，规则至少要求 ${n} 字。`,
    gap: `“${a}”与“${b}”之间的文字不符合 ${c}。`,
    doubted: `“${a}”与“${b}”的位置符合规则，但模型认为在这里不成立。`,
    vetoed: `被排除：排除条件命中了 ${a}。`,
    vetoed_softly: `被排除：${a} 与排除条件意思相近。`,
    allowed: `白名单（${a}）抵消了这次命中：${b}`,
    forbidden: `被禁止：${a}的规则禁止该标签：${b}`,
    outranked: `${a}的规则优先级更高：${b}`,
    beaten: `每条文本只给一个标签，${a} 以 ${m} 胜出。`,
    regexes_only: "该标签只在正则命中时给出。",
    low_score: `得分 ${m}，未达到所需的 ${n}。`,
  };
  return say(plain(sentence), chinese[kind] ?? sentence);
}
