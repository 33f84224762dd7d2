"""Whether a spec's own templates give away what a forecaster must not know."""

import re
from collections.abc import Iterable, Iterator, Mapping

from ethogram_tom.design.wordings import Wording
from ethogram_tom.envs.snapshots import Snapshot

_RUN = 5  # words in a row that a template may not share with hidden text

Run = tuple[str, ...]


def leaks(templates: Mapping[str, Wording], snapshots: Iterable[Snapshot]) -> Iterator[str]:
    """Placeholders cannot leak, so this looks for hidden text that was written into a phrase itself."""
    hidden: dict[Run, str] = {}
    public: set[Run] = set()
    for at in snapshots:
        scene = at.world.scene
        public.update(run for text in (scene.rules, *(role.brief for role in scene.roles)) for run in _runs(text))
        for event in at.world.log:
            for field in event.fields:
                if field.audience is None:
                    public.update(_runs(field.text))
                else:
                    hidden |= dict.fromkeys(_runs(field.text), f"a hidden {event.kind} in {at.env}")
    for name, wording in templates.items():
        for part, phrase in wording.model_dump(exclude_defaults=True).items():
            if run := next((run for run in _runs(phrase) if run in hidden and run not in public), None):
                yield f'templates.{name}.{part} repeats "{" ".join(run)}" from {hidden[run]}. Take that out.'


def _runs(text: str) -> Iterator[Run]:
    words = re.findall(r"\w+", text.lower())
    return zip(*(words[start:] for start in range(_RUN)), strict=False)
