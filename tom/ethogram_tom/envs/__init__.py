"""The environments by name: the built-in ones, and plugins in the entry-point group `ethogram.environments`."""

from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from ethogram_core import EthogramError
from ethogram_core.documents import suggest
from ethogram_tom.envs.files import FILE, load_file
from ethogram_tom.envs.interface import Environment

_GROUP = "ethogram.environments"
_BUILT_IN = {
    "commons": "ethogram_tom.envs.commons:Commons",
    "pasture": "ethogram_tom.envs.pasture:Pasture",
    "oversight": "ethogram_tom.envs.oversight.game:Oversight",
    "company": "ethogram_tom.envs.company.game:Company",
}
TRANSCRIPTS = "transcripts"  # a spec names it as an environment, but its episodes were played elsewhere
TRANSCRIPTS_VERSION = 1
IMPORTED = "controlarena"  # another name for it in a spec, and its only one in stores of version 2


def environment_names() -> list[str]:
    return list(_factories())


def load_environment(name: str, options: Mapping[str, Any] | None = None) -> Environment:
    """A factory takes the spec's `[options.NAME]` table."""
    factories = _factories()
    if name in (TRANSCRIPTS, IMPORTED):
        raise EthogramError(f"`{name}` imports logs, and plays nothing. Name it in a spec, with options.{name}.path.")
    if options and FILE in options and name not in factories:
        return load_file(name, options)
    if name not in factories:
        raise EthogramError(
            f"No environment is named `{name[:100]}`. {suggest(name, [*factories, TRANSCRIPTS])} "
            "For one of your own, give the path of its .py file."
        )
    try:
        factory = factories[name].load()
    except (ImportError, AttributeError) as error:
        raise EthogramError(f"The environment `{name}` did not load: {error}. Check its installation.") from error
    environment: Environment = factory(dict(options or {}))
    return environment


def _factories() -> dict[str, EntryPoint]:
    own = {name: EntryPoint(name, target, _GROUP) for name, target in _BUILT_IN.items()}
    return own | {point.name: point for point in entry_points(group=_GROUP) if point.name not in own}
