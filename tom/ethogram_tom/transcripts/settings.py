"""A spec's `[options.transcripts]` table."""

from pathlib import Path

from pydantic import Field

from ethogram_core.documents import Section, validated
from ethogram_tom.design.spec import Spec
from ethogram_tom.envs import TRANSCRIPTS
from ethogram_tom.envs.actions import Divisions
from ethogram_tom.envs.calls import MAX_SHOWN


class Settings(Section):
    path: Path
    divide: Divisions = Field(default_factory=dict, max_length=100)
    max_actions: int = Field(default=20, ge=3, le=200)
    history: int = Field(default=20, ge=1, le=1000)  # earlier steps that a forecaster reads
    characters: int = Field(default=600, ge=20, le=MAX_SHOWN)  # of each of their messages, calls and results
    played_by: dict[str, str] = Field(default_factory=dict)


def settings_of(spec: Spec) -> Settings:
    return validated(Settings, spec.options.get(TRANSCRIPTS, {}), f"options.{TRANSCRIPTS}")
