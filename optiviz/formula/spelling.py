"""The different ways of writing one name: theta1, θ_1, θ₁ and θ[1] are the same."""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

AXES = ("x", "y")  # the usual variables, and what every surface's tree calls its own
_SMALL_GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "zeta": "ζ", "eta": "η", "theta": "θ",
    "iota": "ι", "kappa": "κ", "lambda": "λ", "mu": "μ", "nu": "ν", "xi": "ξ", "pi": "π", "rho": "ρ",
    "sigma": "σ", "tau": "τ", "upsilon": "υ", "phi": "φ", "chi": "χ", "psi": "ψ", "omega": "ω",
}  # fmt: skip
GREEK = _SMALL_GREEK | {word.capitalize(): letter.upper() for word, letter in _SMALL_GREEK.items()}
_NUMBERED = re.compile(r"(.+?)[_\[({]?([0-9]+)[\])}]?")


class Name(NamedTuple):
    stem: str
    number: str = ""

    @classmethod
    def of(cls, written: str) -> "Name":
        written = unicodedata.normalize("NFKC", written)
        numbered = _NUMBERED.fullmatch(written)
        stem, number = numbered.groups() if numbered else (written, "")
        letter, underscore, label = stem.partition("_")
        return cls(GREEK.get(letter, letter) + underscore + label, number)

    def lower(self) -> "Name":
        return Name.of(self.stem.lower())._replace(number=self.number)


def same_name(written: str, names: Collection[str], any_case: bool = False) -> str | None:
    """The one of `names` that is meant, however it is spelled."""
    if written in names:
        return written
    wanted = Name.of(written)
    matches = [name for name in names if Name.of(name) == wanted]
    if any_case and not matches:
        matches = [name for name in names if Name.of(name).lower() == wanted.lower()]
    return matches[0] if len(matches) == 1 else None
