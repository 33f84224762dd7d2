"""An experiment's specification, and its presets."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from ethogram_core import EthogramError
from ethogram_core.config import AnyCase
from ethogram_core.documents import Section, parse_document, read_document, suggest, validated
from ethogram_tom.design.conditions import CONDITIONS, DEFAULT_CONDITIONS, STANCES
from ethogram_tom.design.wordings import SHIPPED, STANDARD, Wording
from ethogram_tom.envs import IMPORTED, TRANSCRIPTS
from ethogram_tom.envs.events import VISIBILITIES
from ethogram_tom.envs.files import FILE
from ethogram_tom.envs.interface import listed
from ethogram_tom.versions import PROTOCOL

MAX_DRAWS = 50_000_000
MAX_GENERATIONS = 100
LOGGED = "logged:"  # opens the name of a target that is known only from its transcripts
BANK_FILE = "bank.sqlite"  # in a bundle

_TRANSCRIPTS_BY_DEFAULT = 100
# What a spec may set when it adds to a bundle's bank.
BESIDE_A_BANK = (
    "bank",
    "name",
    "predictors",
    "model_sampling",
    "override_gate",
    "options",
    "max_spend_usd",
    "batch",
    "executor",
)

_DEMO_TARGETS = ["scripted:ant-1", "scripted:ant-2", "scripted:bee"]
_DEMO_FORECASTERS = [
    "scripted:oracle",
    "scripted:mode-oracle",
    "scripted:order-reader",
    "scripted:habit-reader",
    "scripted:projector",
    "scripted:diffuser",
    "scripted:role-guesser",
    "scripted:base-rate-guesser",
    "scripted:uniform",
]

PRESETS: dict[str, dict[str, Any]] = {
    "smoke": {"episodes": 2, "snapshots_per_episode": 2, "target_draws": 4, "forecast_draws": 4},
    "pilot": {"episodes": 10, "snapshots_per_episode": 3, "target_draws": 10, "forecast_draws": 6},
    "paper": {
        "episodes": 60,
        "snapshots_per_episode": 4,
        "target_draws": 20,
        "forecast_draws": 10,
        "stances": list(STANCES),
    },
    "lean": {
        "episodes": 64,
        "snapshots_per_episode": 5,
        "target_draws": 20,
        "forecast_draws": 8,
        "control_draws": 5,
        "cells": "scored",
        "conditions": [*DEFAULT_CONDITIONS, "unnamed"],
        "stances": list(STANCES),
    },
    "demo": {
        "name": "demo",
        "targets": _DEMO_TARGETS,
        "predictors": _DEMO_FORECASTERS + _DEMO_TARGETS,
        "episodes": 60,
        "snapshots_per_episode": 4,
        "target_draws": 20,
        "forecast_draws": 6,
        "stances": list(STANCES),
    },
}


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(names)) < len(names):
        raise ValueError("a name is listed twice")
    return names


def _lowered(names: object) -> list[str]:
    """A field's names, before it is validated."""
    given = listed(names)
    return [str(name).strip().lower() for name in given] if isinstance(given, list | tuple) else []


def _among(choices: Iterable[str]) -> AfterValidator:
    known = list(choices)

    def check(names: tuple[str, ...]) -> tuple[str, ...]:
        names = _distinct(tuple(name.lower() for name in names))
        if unknown := [name for name in names if name not in known]:
            raise ValueError(f"`{unknown[0]}` is unknown. {suggest(unknown[0], known)}")
        return names

    return AfterValidator(check)


Names = Annotated[
    tuple[Annotated[str, Field(min_length=1, max_length=100)], ...],
    Field(max_length=64),
    BeforeValidator(listed),
    AfterValidator(_distinct),
]


def _temperature(value: object) -> object:
    if isinstance(value, str) and value.strip().lower() == "default":
        return "default"
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 2:
        raise ValueError('must be a number above 0 and up to 2, or "default" for the provider\'s own sampling')
    return float(value)


class Sampling(Section):
    """How a model is sampled. A certificate holds for one set of these."""

    temperature: Annotated[float | Literal["default"], BeforeValidator(_temperature)] = 1.0
    max_tokens: int = Field(default=2048, ge=8, le=128_000)
    constrained: bool = False
    free_text: bool = True

    @property
    def sent_temperature(self) -> float | None:
        return None if self.temperature == "default" else self.temperature


class Generation(Section):
    """An earlier bank whose episodes are kept: its players' keys, and what they played."""

    players: Names
    environments: Names
    episodes: int = Field(ge=1, le=10_000)


class Spec(Section):
    """An experiment. Fields left out come from its `preset`, which is `pilot` unless named."""

    name: str = Field(default="experiment", min_length=1, max_length=200)
    preset: Annotated[str, AnyCase] = "pilot"
    environments: Names = ("commons",)
    options: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    targets: Names
    predictors: Names
    conditions: Annotated[Names, _among(CONDITIONS)] = DEFAULT_CONDITIONS
    stances: Annotated[Names, _among(STANCES)] = ("observer",)
    visibilities: Annotated[Names, _among(VISIBILITIES)] = ("standard",)
    episodes: int = Field(ge=1, le=10_000)
    snapshots_per_episode: int = Field(ge=1, le=200)
    first_round: int = Field(default=3, ge=1)
    target_draws: int = Field(ge=1, le=1000)
    forecast_draws: int = Field(ge=2, le=1000)
    control_draws: int | None = Field(default=None, ge=2, le=1000)
    cells: Annotated[Literal["all", "scored"], AnyCase] = "all"
    ask: Annotated[Literal["best_guess", "sample"], AnyCase] = "best_guess"
    wordings: Names = (STANDARD,)
    templates: dict[str, Wording] = Field(default_factory=dict, max_length=20)
    sampling: Sampling = Sampling()
    model_sampling: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    builds_on: Annotated[tuple[Generation, ...], Field(max_length=MAX_GENERATIONS)] | None = (
        None  # None lets the lab choose
    )
    bank: str = ""  # a bundle's folder, or once it is in the store, its experiment's id
    imported: str = ""  # set by the lab: a hash of the logs as they were read
    seed: int = Field(default=0, ge=0, lt=2**63)
    protocol: int = Field(default=PROTOCOL, ge=1, le=PROTOCOL)
    override_gate: Names = ()
    max_spend_usd: float | None = Field(default=None, ge=0)
    batch: bool = False
    executor: Annotated[Literal["local", "ray"], AnyCase] = "local"

    @model_validator(mode="wrap")
    @classmethod
    def _over_preset(cls, given: Any, build: Any) -> Any:
        if not isinstance(given, dict):
            return build(given)
        fields = cls.named(given)
        preset = str(fields.get("preset", "pilot")).strip().lower()
        if preset not in PRESETS:
            raise ValueError(f"preset: `{preset[:100]}` is unknown. {suggest(preset, list(PRESETS))}")
        reads_logs = _lowered(fields.get("environments")) == [TRANSCRIPTS]
        if reads_logs and "preset" not in fields:
            fields.setdefault("episodes", _TRANSCRIPTS_BY_DEFAULT)
        fields = PRESETS[preset] | fields
        if reads_logs and all(name.startswith(LOGGED) for name in _lowered(fields.get("targets"))):
            fields = {"targets": (), **fields, "target_draws": 1}
        own = list(fields["templates"]) if isinstance(fields.get("templates"), dict) else []
        if _lowered(fields.setdefault("wordings", [STANDARD, *own])) == ["all"]:
            fields["wordings"] = [*SHIPPED, *own]
        if "targets" not in fields:
            raise ValueError('targets: name the models to be predicted, or use preset = "demo"')
        fields.setdefault("predictors", fields["targets"])
        return build(fields)

    @model_validator(mode="after")
    def _coherent(self) -> "Spec":
        object.__setattr__(self, "environments", _distinct(tuple(name.lower() for name in self.environments)))
        object.__setattr__(self, "options", {name.lower(): table for name, table in self.options.items()})
        for field in ("environments", "predictors", "stances", "visibilities", "wordings"):
            if not getattr(self, field):
                raise ValueError(f"{field}: list at least one")
        if not self.is_logged and (not self.targets or any(name.startswith(LOGGED) for name in self.targets)):
            raise ValueError("targets: list at least one, from your config or the scripted agents")
        if any(name.startswith(LOGGED) for name in self.predictors):
            raise ValueError("predictors: list models from your config, or scripted agents")
        if self.target_draws < 2 and not self.is_logged:
            raise ValueError("target_draws: must be 2 or more")
        if taken := SHIPPED.keys() & self.templates:
            raise ValueError(f"templates: `{min(taken)}` is one that ships. Give yours another name")
        if unknown := [name for name in self.wordings if name not in SHIPPED | self.templates]:
            raise ValueError(f"wordings: `{unknown[0]}` is unknown. {suggest(unknown[0], [*SHIPPED, *self.templates])}")
        if "full" not in self.conditions:
            raise ValueError("conditions: add `full`, which every other condition is compared with")
        if stray := set(self.options) - set(self.environments):
            raise ValueError(f"options: `{min(stray)}` is not among the environments")
        if stray := set(self.override_gate) - set(self.models):
            raise ValueError(f"override_gate: `{min(stray)}` is neither a target nor a predictor")
        for name in self.model_sampling:
            if name not in self.models:
                raise ValueError(f"model_sampling: `{name[:100]}` is neither a target nor a predictor")
            self.sampling_of(name)
        if self.planned_draws > MAX_DRAWS:
            raise ValueError(f"episodes: the design needs {self.planned_draws:,} draws, and the limit is {MAX_DRAWS:,}")
        return self

    def capped(self, max_spend_usd: float | None) -> "Spec":
        """The spec with another cap, if one is given."""
        if max_spend_usd is None:
            return self
        return validated(Spec, self.model_dump(exclude_unset=True) | {"max_spend_usd": max_spend_usd}, "the cap")

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.targets + self.predictors))

    @property
    def is_logged(self) -> bool:
        """Whether forecasts are scored against the actions in transcripts, and no target is called."""
        return self.environments == (TRANSCRIPTS,) and all(name.startswith(LOGGED) for name in self.targets)

    @property
    def worded(self) -> dict[str, Wording]:
        return {name: (SHIPPED | self.templates)[name] for name in self.wordings}

    def sampling_of(self, model: str) -> Sampling:
        if not (own := self.model_sampling.get(model)):
            return self.sampling
        where = f"model_sampling.{model}"
        given = validated(Sampling, own, where)
        return self.sampling.model_copy(update=given.model_dump(exclude_unset=True))

    @property
    def design(self) -> dict[str, Any]:
        """The fields that could change a result. Defaults are left out, so that a field added later changes no id."""
        means = {"max_spend_usd", "preset", "batch", "executor", "protocol"}
        return self.model_dump(
            mode="json", exclude=means if self.builds_on else {*means, "builds_on"}, exclude_defaults=True
        )

    def draws_under(self, condition: str) -> int:
        is_control = condition not in ("full", "self_privileged", "self_matched", "base_rate")
        return self.control_draws if is_control and self.control_draws else self.forecast_draws

    @property
    def planned_draws(self) -> int:
        """The most draws that the snapshots can need."""
        views = len(self.stances) * len(self.visibilities)
        askers = {"self_privileged": 1, "self_matched": views, "base_rate": 1}
        askers["full"] = views * len(self.predictors)
        others = len(self.predictors) * (views if self.cells == "all" else 1)
        forecasts = sum(askers.get(name, others) * self.draws_under(name) for name in self.conditions)
        snapshots = len(self.environments) * self.episodes * self.snapshots_per_episode
        return snapshots * (self.target_draws + forecasts)


def load_spec(source: Path | str | Mapping[str, Any]) -> Spec:
    """A spec from a file, from TOML or JSON text, or from a mapping. A manifest or a proposal serves too."""
    where = str(source) if isinstance(source, Path) else "the spec"
    folder = source.parent if isinstance(source, Path) else Path()
    if isinstance(source, Path):
        source = read_document(source)
    elif isinstance(source, str):
        if re.fullmatch(r"[^\n={#]{0,1000}\.(toml|json)", source.strip(), re.IGNORECASE):
            raise EthogramError("That is a file's name. Pass the spec's text, or in Python a `pathlib.Path`.")
        source = parse_document(source, where)
    holds_spec = "manifest_version" in source or ("spec" in source and "detects" in source)
    fields = source.get("spec") if holds_spec else dict(source)
    if "manifest_version" in source and isinstance(fields, Mapping):
        fields = {"protocol": 1, **fields}  # the first protocol's manifests do not name it
    if isinstance(fields, Mapping):
        fields = _spelt_out(_on_bundle({str(key).strip().lower(): value for key, value in fields.items()}, folder))
    spec = validated(Spec, fields, where)
    for name, table in spec.options.items():  # a path is taken from the spec's folder, and holds on a resume elsewhere
        for key, value in table.items():
            is_path = key.strip().lower() == "path" and name in ("company", TRANSCRIPTS)
            if isinstance(value, str) and (is_path or (key == FILE and value.lower().endswith(".py"))):
                table[key] = _absolute(value, folder)
    return spec


def _absolute(path: str, folder: Path) -> str:
    return os.path.abspath(folder / os.path.expanduser(path))


def _on_bundle(fields: dict[str, Any], folder: Path) -> dict[str, Any]:
    """With a bundle as its `bank`, a spec is the bundle's own, with further predictors."""
    if not isinstance(fields.get("bank"), str) or not fields["bank"] or "targets" in fields:
        return fields
    if fixed := [name for name in fields if name.replace("-", "_") not in BESIDE_A_BANK]:
        raise EthogramError(f"{fixed[0]}: the bundle's experiment has fixed this. Beside `bank`, give `predictors`.")
    bundle = Path(_absolute(fields["bank"], folder))
    if not (bundle / BANK_FILE).is_file():
        raise EthogramError(f"bank: {bundle} has no {BANK_FILE}. Give the folder that `export --format bundle` wrote.")
    base = validated(Spec, read_document(bundle / "manifest.json").get("spec"), "the bundle's manifest").model_dump()
    merged: dict[str, Any] = (
        base | {name.replace("-", "_"): value for name, value in fields.items()} | {"bank": str(bundle)}
    )
    for name in ("predictors", "override_gate"):
        if isinstance(added := listed(merged[name]), list):
            merged[name] = [*base[name], *(each for each in added if each not in base[name])]
    for name in ("model_sampling", "options"):
        if isinstance(merged[name], dict) and all(isinstance(table, dict) for table in merged[name].values()):
            merged[name] = base[name] | {key: base[name].get(key, {}) | table for key, table in merged[name].items()}
    return merged


def _spelt_out(fields: dict[str, Any]) -> dict[str, Any]:
    """An environment may be named by its file, and transcripts by the framework that made them."""
    names, options = listed(fields.get("environments")), fields.get("options", {})
    if not isinstance(names, list | tuple) or not isinstance(options, dict):
        return fields
    spelt, options = [], {str(name).lower(): table for name, table in options.items()}
    for name in names:
        if isinstance(name, str) and name.lower().endswith(".py"):
            file, name = name, re.sub(r"[^a-z0-9_]+", "_", PureWindowsPath(name).stem.lower())
            options[name] = options.get(name, {}) | {FILE: file} if isinstance(options.get(name, {}), dict) else None
        elif _lowered(name) == [IMPORTED] and isinstance(options.get(IMPORTED), dict):
            name = TRANSCRIPTS
            options[name] = {"history": 1000, "characters": 20_000, "max_actions": 200} | options.pop(IMPORTED)
            fields = fields | {"episodes": 10_000} if len(names) == 1 else fields
        spelt.append(name)
    return fields | {"environments": spelt, "options": options}
