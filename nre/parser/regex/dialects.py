"""Translate a Java, PCRE or JavaScript regex into the Python regex that matches the same texts."""

import re

from nre.parser.regex import ranges
from nre.parser.regex.dialect_classes import NAMES, ClassReader, spelled
from nre.parser.regex.look_behind import MAX_FORMS, TooManyLengths, of_fixed_widths
from nre.parser.regex.ranges import Ranges
from nre.parser.regex.reader import BOUNDS, MAX_NESTING, REMEDIES, TOO_DEEP
from nre.parser.regex.syntax import (
    ASCII,
    FLAGS,
    Anchor,
    Atom,
    CharSet,
    Choice,
    Conditional,
    Group,
    Literal,
    Reference,
    Repeat,
    Series,
    Syntax,
    descend,
    join_literals,
    width,
)
from nre.parser.regex.writer import write_whole

_DELIMITED = re.compile(r"/(.+)/([dgimsuvxyADSUX]*)|([~#])(.+)\3([imsuxADSU]+)", re.DOTALL)
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\E|(\\.)", re.DOTALL)
_MODES = {"java": "idmsuxU", "pcre": "imnsxU", "js": "ims"}
_LINE_ENDS = {"java": "\n\r\x85\u2028\u2029", "pcre": "\n", "js": "\n\r\u2028\u2029"}
_NOT_IN_CRLF = r"(?!(?<=\r)\n)"
_NAME = r"([^\s<>'{}()]+)"


def split_delimited(pattern: str, dialect: str) -> tuple[str, str] | None:
    """The inside and the flags of `/.../flags`, which PHP also writes as `~...~i` and `#...#i`."""
    found = _DELIMITED.fullmatch(pattern.strip()) if dialect in ("js", "pcre") else None
    if found and found[1]:
        return found[1], found[2]
    return (found[4], found[5]) if found and dialect == "pcre" else None


def translate(pattern: str, dialect: str, *, ignore_case: bool = False) -> str:
    # A bare JavaScript pattern could have had the flag u, which only adds syntax.
    pattern, modes = split_delimited(pattern, dialect) or (pattern, "u" * (dialect == "js"))
    if dialect != "js":
        pattern = _QUOTED.sub(_unquoted, pattern)
    if ignore_case:
        modes += "iu" if dialect == "java" else "i"
    return write_whole(_DialectReader(pattern, dialect, modes).read())


def _unquoted(found: re.Match[str]) -> str:
    return found[2] or re.sub(r"\A\d|[^\w\x80-\U0010ffff]", lambda x: f"\\x{{{ord(x[0]):x}}}", found[1] or "")


class _DialectReader(ClassReader):
    def __init__(self, pattern: str, dialect: str, modes: str) -> None:
        super().__init__(pattern, dialect, modes)
        self.depth = self.behind = self.opened = self.captured = 0
        # The closed groups, by their owner's numbers and names.
        self.groups: dict[str, Group] = {}
        # Atoms that mean the same in any case, and whether each needs the ASCII flag on or off.
        self.caseless: dict[Atom, bool | None] = {}

    def read(self) -> Syntax:
        if odd := self.modes & set("vyA"):
            self.fail(f"the flag {min(odd)} cannot be translated. Write ^ to anchor, or use the flag u.", 0)
        tree = Choice(self.branches())
        if self.position < len(self.pattern):
            self.fail(f"unbalanced parenthesis. {REMEDIES['unbalanced']}", self.position)
        parts = list(descend(tree))
        # With one set of flags for the whole pattern, its words stay in one piece.
        usual = next((x.flags for x in parts if isinstance(x, Atom) and x not in self.caseless), 0)
        for atom, is_ascii in self.caseless.items():
            atom.flags |= usual if is_ascii is None else usual & ~ASCII | ASCII * is_ascii
        for part in parts:
            if isinstance(part, Series):
                part.items = join_literals(part.items)
        return tree

    def branches(self) -> list[Syntax]:
        branches = [Series([])]
        while True:
            self.skip_comments()
            if self.pattern[self.position : self.position + 1] in ("", ")"):
                return list(branches)
            if self.take(r"\|"):
                branches.append(Series([]))
            elif item := self.item():
                branches[-1].items.append(self.repeated(item))

    def item(self) -> Syntax | None:
        start = self.position
        char = self.pattern[start]
        if char in "*+?" or (char == "{" and (self.dialect == "java" or self.take(r"\{(\d+,?\d*|,\d+)\}"))):
            remedy = (
                r"Write {0,3} to repeat, or \{ for a plain brace."
                if char == "{"
                else REMEDIES["nothing to repeat"]
            )
            self.fail(f"this repeats nothing in {NAMES[self.dialect]}. {remedy}", start)
        self.position += 1
        match char:
            case "(":
                return self.group(start)
            case "[":
                return self.char_set(self.char_class())
            case ".":
                return self.dot("s" in self.modes)
            case "^" | "$":
                return self.any_case(Anchor(self.line_edge(char, "m" in self.modes)))
            case "\\":
                return self.escaped(start)
        return self.literal(char)

    def repeated(self, item: Syntax) -> Syntax:
        self.skip_comments()
        if not (found := self.take(r"([*+?]|\{(\d{1,9})(,?)(\d{0,9})\})(\?|\+?)")):
            return item
        quantifier, low, comma, high, mode = found.groups()
        minimum, maximum = BOUNDS.get(quantifier) or (
            int(low),
            int(high) if high else None if comma else int(low),
        )
        if maximum is not None and maximum < minimum:
            self.fail(f"min repeat greater than max repeat. {REMEDIES['min repeat']}", found.start())
        if self.dialect == "pcre" and "U" in self.modes and mode != "+":
            mode = "" if mode else "?"
        item = Group(item) if isinstance(item, Anchor) else item
        return Repeat(item, minimum, maximum, quantifier, mode)

    def group(self, start: int) -> Syntax | None:
        if self.depth == MAX_NESTING:
            self.fail(TOO_DEEP, start)
        outside, opener, names, condition = self.modes, "(?:", [], None
        if self.take(r"\?#[^)]*\)"):
            return None
        if found := self.take(rf"\?P={_NAME}\)"):
            return self.reference(found[1], start)
        if found := self.take(rf"\?([{_MODES[self.dialect]}]*)(?:-([{_MODES[self.dialect]}]*))?([:)])"):
            self.modes = (self.modes | set(found[1])) - set(found[2] or "")
            if found[3] == ")":
                return None
        elif found := self.take(r"\?(<?[=!]|>)"):
            opener = f"({found[0]}"
        elif self.dialect == "pcre" and (found := self.take(rf"\?\([<']?{_NAME}[>']?\)")):
            condition = self.closed_group(found[1], start)
        elif (found := self.take(rf"\?P?[<']{_NAME}[>']")) or not self.take(r"[?*]"):
            if found or "n" not in self.modes:
                self.opened += 1
                names = [str(self.opened), *(found.groups() if found else ())]
        else:
            self.fail(
                f"this kind of group is unknown to {NAMES[self.dialect]}, or cannot be translated.", start
            )

        # A look-behind is written once for each of its lengths, so nothing in it captures.
        looks_behind, index = opener.startswith("(?<"), 0
        if names and not self.behind:
            opener, self.captured = "(", (index := self.captured + 1)
        self.depth, self.behind = self.depth + 1, self.behind + looks_behind
        branches = self.branches()
        self.depth, self.behind, self.modes = self.depth - 1, self.behind - looks_behind, outside
        if not self.take(r"\)"):
            self.fail(f"missing ), unterminated subpattern. {REMEDIES['missing ),']}", start)
        if condition:
            return Conditional(condition.index, [*branches, Series([])][: max(len(branches), 2)])
        if looks_behind:
            return self.look_behind(opener, Choice(branches), start)
        group = Group(Choice(branches), opener, index)
        self.groups |= dict.fromkeys(names if index else (), group)
        return group

    def look_behind(self, opener: str, item: Syntax, start: int) -> Syntax:
        try:
            return of_fixed_widths(opener, item)
        except TooManyLengths:
            self.fail(
                f"this look-behind has more than {MAX_FORMS} forms, or no longest one. "
                "Limit its repeats, as in {0,10}, or move the words after @@.",
                start,
            )

    def escaped(self, start: int) -> Syntax | None:
        if found := self.take("[bB]"):
            is_ascii = self.dialect != "java" and not self.has_unicode_classes
            # Unlike the others, `re` finds no \B in an empty text.
            return self.any_case(Anchor(r"\b" if found[0] == "b" else r"(?!\b)"), is_ascii)
        if name := self.referenced_name():
            return self.reference(name, start)
        if self.dialect != "js" and (found := self.take("[AzZ]")):
            edges = {"A": r"\A", "z": r"\Z", "Z": self.line_edge("$", False)}
            return self.any_case(Anchor(edges[found[0]]))
        if self.dialect != "js" and self.take("R"):
            breaks = [self.any_case(Literal("\r\n")), self.char_set(spelled("\n-\r\x85\u2028\u2029"))]
            return Group(Choice(breaks), "(?>" if self.dialect == "pcre" else "(?:")
        if self.dialect == "pcre" and (found := self.take(r"K|N(?!\{U)")):
            return self.dot(False) if found[0] == "N" else None  # \K moves only the start that is reported.
        meant = self.escape()
        return self.literal(meant) if isinstance(meant, str) else self.char_set(meant)

    def referenced_name(self) -> str | None:
        if found := self.take(rf"k[<'{{]{_NAME}[>'}}]"):
            return found[1]
        if self.dialect == "pcre" and (found := self.take(rf"g(?:(-?\d{{1,3}})|\{{{_NAME}\}})")):
            name = found[1] or found[2]
            return str(self.opened + 1 + int(name)) if re.fullmatch(r"-\d{1,3}", name) else name
        if not (found := self.take(r"[1-9]\d{0,2}")):
            return None
        digits = found[0]
        # Where there are too few groups, Java takes fewer digits, and the others an octal code.
        while len(digits) > 1 and int(digits) > self.opened:
            digits = digits[:-1] if self.dialect == "java" else ""
        self.position = found.start() + len(digits)
        return digits

    def closed_group(self, name: str, start: int) -> Group:
        if name not in self.groups:
            self.fail(f"the group {name} must close before this, and outside any look-behind.", start)
        return self.groups[name]

    def reference(self, name: str, start: int) -> Syntax:
        group = self.closed_group(name, start)
        reference = Reference(group.index, width(group), self.case_flags)
        # In JavaScript, a group that took no part matches the empty text.
        return Conditional(group.index, [reference, Series([])]) if self.dialect == "js" else reference

    def literal(self, char: str) -> Syntax:
        return (
            self.any_case(Literal(char)) if char.lower() == char.upper() else Literal(char, self.case_flags)
        )

    def char_set(self, members: Ranges) -> Syntax:
        others = ranges.complement(members)
        if not others or not members:
            return self.dot(True) if members else self.any_case(CharSet(r"[^\s\S]"))
        opener, listed = ("[^", others) if members[-1][1] > others[-1][1] else ("[", members)
        if not re.search(f"[{ranges.write_members(listed)}]", ranges.cased_chars()):
            return self.any_case(CharSet(f"{opener}{ranges.write_members(listed)}]"))
        if self.case_flags:  # The flag stands in for these.
            implied = spelled("A-Z" if self.case_flags & ASCII else "A-Z\u0130\u0131\u017f\u212a")
            listed = ranges.intersection(listed, ranges.complement(implied))
        return CharSet(f"{opener}{ranges.write_members(listed)}]", self.case_flags)

    @property
    def line_ends(self) -> str:
        ends = "\n" if self.dialect == "java" and "d" in self.modes else _LINE_ENDS[self.dialect]
        return ranges.write_members(ranges.of_chars(ends))

    def dot(self, takes_all: bool) -> Syntax:
        is_pythons = takes_all or self.line_ends == r"\n"
        return self.any_case(CharSet("." if is_pythons else f"[^{self.line_ends}]", FLAGS["s"] * takes_all))

    def line_edge(self, char: str, in_each_line: bool) -> str:
        ends = self.line_ends
        pairs = _NOT_IN_CRLF * (self.dialect == "java" and ends != r"\n")
        if char == "^" and in_each_line:
            not_last = {"java": r"(?!\Z)", "pcre": r"(?!(?<=\n)\Z)", "js": ""}[self.dialect]
            return f"(?<![^{ends}]){pairs}{not_last}"
        if char == "^":
            return "^"
        if in_each_line:
            return f"(?![^{ends}]){pairs}"
        if self.dialect == "js" or "D" in self.modes:
            return r"\Z"
        return rf"(?={pairs}(?:\r\n|[{ends}])?\Z)" if pairs else "$"

    def any_case(self, atom: Atom, is_ascii: bool | None = None) -> Syntax:
        self.caseless[atom] = is_ascii
        return atom
