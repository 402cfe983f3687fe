"""The owner's word on what a rule's phrase may be taken to mean."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Entry:
    """A stand-in that the owner accepts or strikes out, in one label's rules or, with no `label`, in all."""

    phrase: str
    stand_in: str
    keep: bool
    label: str | None = None
