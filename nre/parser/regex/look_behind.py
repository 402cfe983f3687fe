"""A look-behind of several lengths, as the look-behinds of one length each that `re` can run."""

from nre.parser.regex.syntax import Choice, Group, Repeat, Series, Syntax, width

MAX_FORMS = 200


class TooManyLengths(Exception):
    pass


def of_fixed_widths(opener: str, item: Syntax) -> Syntax:
    by_width: dict[int, list[Syntax]] = {}
    for form in _forms(item, is_first=True):
        by_width.setdefault(width(form)[0], []).append(form)
    looks: list[Syntax] = [Group(Choice(forms), opener) for forms in by_width.values()]
    if len(looks) == 1:
        return looks[0]
    return Group(Series(looks) if opener == "(?<!" else Choice(looks))


def _forms(node: Syntax, is_first: bool = False) -> list[Syntax]:
    """Patterns of one width each, which together match what `node` does."""
    low, high = width(node)
    if low == high:
        return [Group(node) if isinstance(node, Choice) else node]
    match node:
        case Choice():
            return [form for branch in node.branches for form in _forms(branch, is_first)]
        case Group(is_plain=True):
            return _forms(node.item, is_first)
        case Series():
            return _product([_forms(item, is_first and not at) for at, item in enumerate(node.items)])
        case Repeat(mode="" | "?"):
            # Further repeats at the far end would only make the look-behind reach further.
            most = node.minimum if is_first else node.maximum
            if most is not None and most - node.minimum < MAX_FORMS:
                once, counts = _forms(node.item), range(node.minimum, most + 1)
                if len(once) == 1:
                    return [Repeat(Group(once[0]), x, x, f"{{{x}}}") if x else Series([]) for x in counts]
                return [form for count in counts for form in _product([once] * count)]
    raise TooManyLengths


def _product(parts: list[list[Syntax]]) -> list[Syntax]:
    rows: list[list[Syntax]] = [[]]
    for forms in parts:
        if len(forms) > 1 and len(rows) > 1 and len(rows) * len(forms) > MAX_FORMS:
            raise TooManyLengths
        rows = [[*row, form] for row in rows for form in forms]
    return [Series(row) for row in rows]
