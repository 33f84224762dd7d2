"""The optional frameworks, and what to say when one is absent."""

import sys
from importlib.util import find_spec

from ethogram_core import EthogramError

# Each extra's module, and the oldest Python that its supported release runs on.
_EXTRAS = {
    "oversight": ("agentdojo", (3, 11)),
    "controlarena": ("control_arena", (3, 12)),
    "concordia": ("concordia", (3, 12)),
    "logs": ("inspect_scout", (3, 11)),
    "ray": ("ray", (3, 11)),
}


class MissingExtra(EthogramError):
    """A framework is needed that is not installed."""


def require(extra: str, module: str = "") -> None:
    """`module` is the one that is needed, if it is only a part of the extra."""
    module, oldest = module or _EXTRAS[extra][0], _EXTRAS[extra][1]
    if sys.version_info < oldest or find_spec(module) is None:
        python = f", with Python {oldest[0]}.{oldest[1]} or newer" if sys.version_info < oldest else ""
        raise MissingExtra(
            f'This needs the `{extra}` extra. In the Ethogram checkout{python}, run: python -m pip install ".[{extra}]"'
        )
