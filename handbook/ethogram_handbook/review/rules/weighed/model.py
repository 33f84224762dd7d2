"""The fitted trees that turn a file's numbers into its chance of having been missed."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec

SHIPPED = Path(__file__).with_name("weights.json")


class Split(msgspec.Struct, frozen=True, array_like=True):
    feature: str
    threshold: float
    at_most: "Split | float"
    above: "Split | float"


class Model(msgspec.Struct, frozen=True):
    bar: float
    """The chance from which a file with a finding is likely."""
    trees: list[Split]

    def log_odds(self, features: Mapping[str, float]) -> float:
        total, value_of = 0.0, features.get
        for tree in self.trees:
            branch: Split | float = tree
            while isinstance(branch, Split):
                branch = branch.above if value_of(branch.feature, 0.0) > branch.threshold else branch.at_most
            total += branch
        return total

    def chance(self, features: Mapping[str, float]) -> float:
        return 1 / (1 + math.exp(-self.log_odds(features)))


@cache
def shipped() -> Model:
    return msgspec.json.decode(SHIPPED.read_bytes(), type=Model)
