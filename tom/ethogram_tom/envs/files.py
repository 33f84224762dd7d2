"""An environment in one Python file.

Loading it runs it. So the user's own config or command line must allow that file: a spec, which an agent may have
written, never chooses the code that runs.
"""

import hashlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from ethogram_core import EthogramError, config_path, load_config
from ethogram_tom.envs.interface import Environment

FILE, HASH = "file", "sha256"  # the keys of `[options.NAME]` that are not the environment's own
_VARIABLE = "ETHOGRAM_ENVIRONMENT_FILES"


def allow_environment_file(path: Path | str) -> None:
    """Let this process, and the runs that it starts, load one file."""
    os.environ[_VARIABLE] = os.pathsep.join(filter(None, [os.environ.get(_VARIABLE), str(Path(path).resolve())]))


def file_hash(file: object) -> str:
    return hashlib.sha256(_source(Path(str(file)))).hexdigest()


def load_file(name: str, options: Mapping[str, Any]) -> Environment:
    path = Path(str(options[FILE]))
    source = _source(path)
    digest = hashlib.sha256(source).hexdigest()
    if options.get(HASH, digest) != digest:
        raise EthogramError(
            f"{path} has changed since the experiment was launched. Restore it, or launch the spec anew."
        )
    try:
        factory = _factory(_module(path, source, digest), name)
        environment: Environment = factory({key: value for key, value in options.items() if key not in (FILE, HASH)})
        object.__setattr__(environment, "name", name)
    except EthogramError:
        raise
    except Exception as error:
        raise EthogramError(f"{path} did not load: {type(error).__name__}: {error}. Correct it.") from error
    return environment


def _source(path: Path) -> bytes:
    configured = (config_path().parent / os.path.expanduser(each) for each in load_config().environment_files)
    given = (Path(each) for each in os.environ.get(_VARIABLE, "").split(os.pathsep) if each)
    if path.resolve() not in {each.resolve() for each in (*configured, *given)}:
        raise EthogramError(
            f"The spec would run {path} with your rights. Only the user can allow that: by listing it under "
            f"environment_files in {config_path()}, or with --allow-file on the command line."
        )
    try:
        return path.read_bytes().replace(b"\r\n", b"\n")
    except OSError as error:
        raise EthogramError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _module(path: Path, source: bytes, digest: str) -> ModuleType:
    """The very bytes that were hashed are run, once."""
    name = f"ethogram_environment_{digest[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)  # dataclasses look their module up while it loads
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _factory(module: ModuleType, name: str) -> Any:
    classes = [
        each
        for each in vars(module).values()
        if isinstance(each, type)
        and each.__module__ == module.__name__
        and all(hasattr(each, part) for part in ("version", "start", "turns", "step"))
    ]
    fitting = [each for each in classes if getattr(each, "name", None) == name] or classes
    if len(fitting) != 1:
        raise EthogramError(
            f"{module.__file__} must define one class with `version`, `start`, `turns` and `step`, or one of several "
            f"whose `name` is `{name}`. It has {len(fitting)}."
        )
    return fitting[0]
