"""Keeps each paid reply until its run is over, so that a run which was cut short pays for nothing twice."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ethogram_core import EthogramError
from ethogram_core.files import write_atomically
from ethogram_core.folders import user_folder
from ethogram_core.masking import Masker
from ethogram_core.providers import Model, Request

M = TypeVar("M", bound=BaseModel)


class Journal:
    def __init__(self, purpose: str, subject: Path, max_tokens: int, masker: Callable[[], Masker]) -> None:
        self._masker = masker
        self._max_tokens = max_tokens  # no part of an entry's key, so a run with a larger limit keeps what is paid for
        name = hashlib.sha256(os.fsencode(subject)).hexdigest()[:16]
        self._folder = user_folder("data") / "journals" / f"{purpose}-{name}"

    def _entry(self, model: Model, request: Request, draw: str) -> Path:
        asked = repr((model.config.model, model.config.endpoint, request.system, list(request.messages), draw))
        return self._folder / f"{hashlib.sha256(asked.encode(errors='replace')).hexdigest()}.json"

    async def parse(self, model: Model, request: Request, shape: type[M], draw: str = "") -> M:
        """`draw` tells apart requests that are meant to be asked more than once."""
        request = self._masker().hide(request)
        with suppress(OSError, ValidationError):
            return shape.model_validate_json(self._entry(model, request, draw).read_bytes())
        reply = await model.parse(replace(request, max_tokens=self._max_tokens), shape)
        try:
            write_atomically(self._entry(model, request, draw), reply.model_dump_json().encode())
        except OSError as error:
            raise EthogramError(f"Cannot write in {self._folder}: {error.strerror}. Set ETHOGRAM_HOME.") from error
        return reply

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
