"""A live map of a codebase, organised by behaviour, in which every claim points at code that exists.

The public face is the names below. Each loads on first use, because extraction workers import this package too.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ethogram_handbook.api import Handbook
    from ethogram_handbook.authoring.procedure import writing_procedure
    from ethogram_handbook.edited import Touched, claims_touched
    from ethogram_handbook.evaluate.evaluation import Evaluation
    from ethogram_handbook.folder import Folder
    from ethogram_handbook.present.result import Result
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


_MODULES = {
    "Evaluation": "evaluate.evaluation",
    "Folder": "folder",
    "Handbook": "api",
    "Result": "present.result",
    "writing_procedure": "authoring.procedure",
    "Touched": "edited",
    "claims_touched": "edited",
}

__all__ = ["Evaluation", "Folder", "Handbook", "Result", "Touched", "claims_touched", "writing_procedure"]
