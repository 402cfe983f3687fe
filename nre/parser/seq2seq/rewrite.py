"""A change to one rule that the fine-tuned parser proposed and held-out texts confirmed."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rewrite:
    """`before` and `after` are rule sources. `right` and `wrong` count the hits gained on held-out texts.

    A count is negative where hits were lost.
    """

    line: int
    label: str
    before: str
    after: str
    right: int
    wrong: int

    def __str__(self) -> str:
        return (
            f"line {self.line}, {self.label}: "
            f"{self.right:+} right and {self.wrong:+} wrong on held-out texts\n"
            f"  before  {self.before}\n"
            f"  after   {self.after}"
        )
