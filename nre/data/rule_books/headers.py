"""What the usual English and Chinese headers, sheet names and cell values mean."""

import re
from collections.abc import Sequence
from functools import lru_cache

from nre.data.columns import fold
from nre.data.grids import HEAD_ROWS, Line

_REGEX = "regex(?:es|ps?)?|regularexpressions?|正[则則](?:表[达達]式|式)?"
_RULE = f"(?:{_REGEX}|rules?|patterns?|expr(?:essions?)?|[规規][则則]|表[达達]式|句式|模板)"
_WORD = (
    "(?:(?:key|trigger|search|sensitive|stop)?(?:words?|terms?|phrases?)|synonyms?|[关關][键鍵][词詞字]"
    "|(?:敏感|触发|特征|违禁|屏蔽|同义|命中|核心)?[词詞][语語组汇条表库]?|短语)"
)
_FOR = (
    "(?:positive|pos|include[ds]?|inclusion|match(?:ing|es)?|trigger|正向|正例|正面|肯定|包含|匹配|命中"
    "|触发|识别)"
)
_AGAINST = (
    "(?:negatives?|neg|veto(?:es)?|exclu(?:de[ds]?|sions?|ding)|except(?:ions?)?|unless"
    "|(?:must|does)?not(?:contains?|match(?:es)?)?|排除|否定|否决|[负負反]向|不(?:能|得|可)?(?:包?含|匹配)"
    "|例外)"
)
_ALLOW = "(?:(?:allow(?:ed)?|white)(?:list(?:ed)?)?|白名[单單]|豁免|放行)"
_TAIL = "(?:lists?|texts?|strings?|s|列表|内容|项)?"
_LABEL = (
    "labels?|categor(?:y|ies)|class|intents?|topics?|[标標][签籤]|[类類][别別]|分[类類]|类目|意图|主题"
    "|罪名|案由"
)

# The first meaning that fits a whole header is its meaning.
_MEANINGS = {
    "python": "pythonregex",
    "plain": "plaintext|literals?",
    "veto_words": f"{_AGAINST}(?:{_WORD}|字){_TAIL}|{_WORD}(?:to)?{_AGAINST}|(?:must|does)?notcontains?"
    "|不(?:能|得|可)?包?含",
    "veto": f"{_AGAINST}(?:{_RULE}*{_TAIL}|条件|if|when)|{_RULE}(?:to)?{_AGAINST}",
    "allow": f"{_ALLOW}{_RULE}+",
    "allow_words": f"{_ALLOW}{_WORD}?{_TAIL}",
    "keywords": f"{_FOR}?{_WORD}{_TAIL}|[a-z]*contains?(?:any)?|search(?:for)?|(?:black|block|deny)list"
    f"|包含|黑名单{_WORD}?",
    "rule": f"{_FOR}?{_RULE}+{_TAIL}|positive(?:negative)?|正向|includes?|match|triggers?"
    "|匹配(?:内容|条件|文本)",
    "label": "labels?(?:names?)?|inputlabels|gold|truelabel|(?:meta)?accusation|[标標][签籤](?:名称?)?|罪名",
    "category": f"(?:{_LABEL}|relation|案件类别)(?:names?|名称?)?",
    "id": "(?:rule)?(?:id|code|key|ref)|rule(?:no|number)|(?:[规規][则則])?(?:[编編][号號码碼]|id|代码)"
    "|规则号",
    "row_number": "no|nr|num(?:ber)?|index|idx|row|序[号號]",
    "priority": "(?:rule)?(?:priority|prio|precedence|order|rank)"
    "|(?:规则|匹配|执行)?(?:[优優]先[级級度]?|顺序|排序)",
    "enabled": "(?:is|rule)?(?:enabled?|active|valid|on|inuse|use|status|state)"
    "|(?:是否|规则)?(?:[启啟]用|生效|有效|开启|使用|上线)(?:状态|标[志识记]|与否)?|(?:规则)?[状狀][态態]"
    "|开关",
    "disabled": "(?:is)?(?:disabled?|inactive|deleted|deprecated|skip|retired|archived|off)"
    "|(?:是否|已)?(?:[停禁弃]用|删除|废弃|作废|失效|下线)(?:标[志识记])?",
    "ignore_case": "ignorecase|caseinsensitive|nocase|(?:是否)?(?:忽略|不区分)大小写",
    "match_case": "(?:is)?casesensitive|matchcase|(?:是否)?(?:区分大小写|大小写敏感)",
    "whole_words": "wholewords?(?:only)?|wordboundar(?:y|ies)|(?:是否)?[全整][词字](?:匹配)?",
    "is_regex": "(?:is|use)regexp?|是否(?:使用)?正则(?:表达式)?",
    "flags": "(?:regexp?)?flags|修饰符",
    "method": "match(?:ing)?(?:type|mode|method|kind)|(?:pattern|keyword)type|operator"
    "|匹配(?:方式|类型|模式|方法)",
    "note": r"\w*(?:notes?|comments?|remarks?|desc(?:ription)?|examples?|samples?|author|owner|reason|by"
    r"|version|备注|備註|说明|說明|描述|注释|[示样]例|例句|举例|作者|人|原因|来源|版本|依据|替换词)\d*"
    r"|(?:note|comment|备注|example)\w*|(?:last)?(?:created|updated|modified|added|reviewed)\w*"
    r"|(?:创建|更新|修改|添加|录入)\w*|date|日期",
    "tag": f"tags?|target|group|(?:\\w{{1,12}}(?:{_LABEL}))|entity(?:type)?",
    "name": r"(?:rule)?(?:name|type|kind)|(?:规则|变量|词表|子?模式|宏)?(?:名称?|名稱)|变量|\w{0,4}[类類]型"
    r"|\w{1,12}type",
}

RULES = ("python", "plain", "keywords", "rule")
VETOES = ("veto", "veto_words")
ALLOWS = ("allow", "allow_words")
# In the order in which they are taken as the label's column.
LABELS = ("label", "category", "tag", "name")

# Headers that are not understood, but hint at a condition.
_CONDITION = re.compile(
    r"\b(?:exclu|except|neg|not?\b|unless|without|must|requir|and\b|also|condition|weight|score|salience"
    "|threshold|field|scope|appl(?:y|ies)|min|max|expir|until|valid|effective|mode|case|flag|enabl|disabl"
    "|activ|allow|ignore|regex|pattern|keyword|match(?!es)|contain|context|distance|window|within|prefix"
    r"|suffix|filter|polarity|skip|omit|avoid|but\b|if\b|when\b|only\b)|排除|否定|[负反][向例]|不[含包能得]"
    "|例外|必[须含选]|同时|且|条件|权重|分值|得分|阈值|字段|范围|最[小大少多]|生效|失效|有效|过期|方式"
    "|模式|大小写|[启停禁]用|是否|正则|关键|表达式|上下文|距离|间隔|窗口|[前后]缀|过滤|忽略|逻辑|组合|优先"
    "|名单|词$"
)

_TITLES = {
    "definitions": "(?:word|term|keyword|named)?lists?|(?:sub|common|shared)patterns?|macros?|variables?"
    "|vars|def(?:inition)?s|dictionar(?:y|ies)|lexicons?|vocabular(?:y|ies)|synonyms|fragments"
    r"|\w{0,2}[词詞][表库典]|子(?:模式|规则|表达式)|宏(?:定义)?|变量表?|字典",
    "allows": rf"(?:global|全局)?{_ALLOW}(?:{_WORD}|{_RULE})?表?",
    "bars": rf"(?:global|全局)?(?:{_AGAINST}|never)(?:{_WORD}|{_RULE})?(?:lists?|[列名]?表|名单)?",
    "notes": r"readme\w*|licen[cs]e\w*|about|cover|contents|index|help|legend|summary"
    "|(?:change|revision)?log|changes|revisions|tests?|test(?:cases|data|set)"
    r"|\w*(?:notes?|instructions?|history|examples?|samples?|stats|statistics)|封面|目录"
    r"|\w*(?:说明|說明|记录|历史|日志|[示样用]例|统计|备注)|测试\w*",
    "retired": r"\w*(?:backup|archived?|deprecated|disabled|retired|obsolete|drafts?|unused)\w*"
    r"|old(?:rules)?\d*|\w*rules(?:old|bak)|stopwords"
    r"|\w*(?:备份|[停禁弃]用|废[弃止]|作废|草稿|旧版|下线|副本|待审)\w*|旧\w*规则|历史规则",
    "unnamed": "(?:sheet|工作表|tabelle|feuil|hoja|data|rules?|keywords?|words?|patterns?|规则表?"
    r"|关键词表?)?\d*",
}

TITLE_ROWS = 4
_SURE_HEADER = re.compile("(?i:regex|keyword)|Pattern|Rule|^pattern$|^rule$|关键|正则|规则|敏感词")

_YES = (
    "y|yes|true|t|1|on|enabled?|active|live|valid|是|[启啟]用|已启用|启用中|有效|生效|已生效|开启?|正常"
    "|已?上线|使用中?"
)
_NO = (
    "n|no|false|f|0|off|disabled?|inactive|invalid|deleted|deprecated|retired|archived|paused|draft|否"
    "|已?[停禁弃]用|[不未]启用|无效|已?失效|未生效|关闭?|已?下线|已?废弃|作废|已?删除|暂停|草稿"
)
TICKS, _CROSSES = "√✓✔✅☑", "×✗✘❌"


@lru_cache(maxsize=4096)
def meaning(header: str) -> str | None:
    """As in `Rule`, `规则（必填）` and `标签 Label`. A header in two languages must say one thing."""
    if len(header) > 60:
        return None
    bare = re.sub(r"[(（\[【].*[)）\]】]", "", header, flags=re.DOTALL)
    halves = [re.sub(r"[\0-\x7f]", "", bare), re.sub(r"[^\0-\x7f]", "", bare)]
    if whole := _meaning(fold(header)):
        return whole
    if found := _meaning(fold(bare)):
        # `Keywords (exclude)` must not pass for the keywords.
        is_qualified = found in RULES and re.search(f"{_AGAINST}|{_ALLOW}|all|and|同时|全部|且", fold(header))
        return None if is_qualified else found
    both = [_meaning(fold(half)) for half in halves]
    return both[0] if any({*both} <= {*kin} for kin in (RULES, VETOES, ALLOWS, LABELS, both[:1])) else None


def _meaning(folded: str) -> str | None:
    return next((name for name, x in _MEANINGS.items() if re.fullmatch(rf"(?:{x})\d?", folded)), None)


def hints_at_a_condition(header: str) -> bool:
    return bool(_CONDITION.search(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", header).casefold()))


def title_meaning(title: str) -> str | None:
    """What the name of a sheet, a file or a section says about its contents."""
    return next((name for name, pattern in _TITLES.items() if re.fullmatch(pattern, fold(title))), None)


def yes_or_no(cell: str) -> bool | None:
    word = cell.strip().rstrip("\ufe0f").casefold().removesuffix(".0")
    if re.fullmatch(f"{_YES}|[{TICKS}]", word):
        return True
    return False if re.fullmatch(f"{_NO}|[{_CROSSES}]", word) else None


def is_header(cells: Sequence[str], *, needs_label: bool = True) -> bool:
    """`sports<TAB>rules` is a rule, so in plain text a header must name the label's column too."""
    # Most rows have none of these, and most files then need none of the patterns above compiled.
    if not re.search(
        f"{_RULE}|{_WORD}|{_FOR}|{_AGAINST}|{_ALLOW}|plain|literal|contain|search|list|黑名单",
        fold("".join(cells)[:2000]),
    ):
        return False
    filled = [cell for cell in cells if cell.strip()]
    # `category<TAB>(regex|rule)` is a rule as well.
    found = {meaning(cell) for cell in filled if not re.search(r"[\\|^$]|\.[*+{]|^\(.*\)$", cell)}
    return not found.isdisjoint(RULES + VETOES + ALLOWS) and not (needs_label and found.isdisjoint(LABELS))


def header_index(lines: Sequence[Line], *, needs_label: bool = True) -> int | None:
    head = lines[:HEAD_ROWS]
    found = next((at for at, (_, cells) in enumerate(head) if is_header(cells)), None)
    if found is not None or needs_label:
        return found
    # With no label's column, the header must be unmistakable, and have nothing but titles above it.
    for at, (_, cells) in enumerate(head[:TITLE_ROWS]):
        filled = [cell for cell in cells if cell.strip()]
        is_sure = all(map(meaning, filled)) or any(map(_SURE_HEADER.search, filled))
        recurs = any(cells[0] == below[0] != "" for _, below in head[at + 1 :] if below != cells)
        if is_header(cells, needs_label=False) and is_sure and not recurs:
            return at
        if len(filled) > 1 and not filled[0].startswith("#"):
            break
    return None
