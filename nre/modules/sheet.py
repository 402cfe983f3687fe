"""Reading the owner's decisions from a sheet of the phrase book."""

from nre.data.cells import cell_text, unguard_formula
from nre.data.formats import read_tables
from nre.data.source import StrPath, open_source
from nre.errors import NreError
from nre.modules.book import Entry, key_of

# What the column `keep` may say. A row that the owner added needs no word.
KEEP: dict[str, bool | None] = (
    {"auto": None}
    | dict.fromkeys(("yes", "y", "true", "1", "是", ""), True)
    | dict.fromkeys(("no", "n", "false", "0", "否"), False)
)


def read_phrases(path: StrPath, encoding: str | None = None) -> list[Entry]:
    """The rows that are accepted or struck out. Those left at `auto` are the model's to decide."""
    entries = []
    with open_source(path, encoding) as source:
        for table in read_tables(source, ["phrase"], ()):
            for line, row in table.rows:
                cells = {key_of(name): unguard_formula(cell_text(cell)).strip() for name, cell in row.items()}
                if not {"phrase", "standin"} <= cells.keys():
                    raise NreError(
                        f"{table.origin}:{line}: a phrase book needs the columns `phrase` and `stand-in`. "
                        "`nre phrases MODEL -o SHEET` writes one."
                    )
                if (said := cells.get("keep", "").lower()) not in KEEP:
                    raise NreError(
                        f"{table.origin}:{line}: `keep` must be yes, no or auto, and not {said!r}."
                    )
                if (keep := KEEP[said]) is None or not any(cells.values()):
                    continue
                if not key_of(cells["phrase"]) or not key_of(cells["standin"]):
                    raise NreError(f"{table.origin}:{line}: both the phrase and its stand-in must be words.")
                entries.append(Entry(cells["phrase"], cells["standin"], keep, cells.get("label") or None))
        if not entries:
            raise NreError(
                f"{source.name} decides nothing. Write `no` under `keep` to strike an entry out, or `yes` to "
                "accept it. Deleting a row or crossing out its letters leaves it to the model."
            )
    return entries
