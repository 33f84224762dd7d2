"""The versions of what could change a number."""

import platform
from importlib.metadata import version

# Part of every episode's address, so that two protocols never share a draw. Raise it when the wording of a prompt, a
# control, the reading of a reply or a built-in environment changes. Only the latest can be run.
PROTOCOL = 2
# Part of a registration's hash. Raise it when a measure, a test or the rule for a verdict changes.
ANALYSIS = 1


def current_versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("ethogram", "anthropic", "numpy", "scipy", "matplotlib")}
    return packages | {"python": platform.python_version()}
