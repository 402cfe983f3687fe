"""What a user may choose about a fit."""

from dataclasses import dataclass

from nre.errors import NreError


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    precision: float | None = None
    single_label: bool = False
    student: str = "auto"
    neural: str = "PNA"
    encoder: str | None = None
    seed: int = 0
    device: str | None = None
    fast: bool = False

    def __post_init__(self) -> None:
        if self.precision is not None and not 0 < self.precision <= 1:
            raise NreError(f"The precision must be above 0 and at most 1, such as 0.9, not {self.precision}.")
        if self.student not in ("auto", "none"):
            raise NreError(f"The student must be auto or none, not {self.student!r}.")
        if not set(self.neural.upper()) <= set("PNAS"):
            raise NreError(f"--neural takes any of the letters P, N, A and S, not {self.neural!r}.")
        if self.fast and self.student == "none":
            raise NreError("--fast makes a model of rules and student, so it cannot go with --student none.")
        if not 0 <= self.seed < 2**32:
            raise NreError(f"The seed must lie between 0 and {2**32 - 1}, not {self.seed}.")
        object.__setattr__(self, "neural", self.neural.upper())
