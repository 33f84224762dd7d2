"""What a path says about a file: whether it is product, test or supporting material."""

import posixpath
import re
from functools import lru_cache
from typing import Literal

Role = Literal["product", "test", "support"]

_GENERATED = ("-lock.json", "-lock.yaml", ".lock", "go.sum", ".min.js", ".min.css", ".bundle.js", ".map", ".svg")
_BINARY = frozenset(
    """png jpg jpeg gif webp ico icns bmp tif tiff pdf mp3 mp4 mov webm wav ogg woff woff2 otf ttf eot zip gz tgz bz2 xz
    7z tar whl jar so dll dylib exe wasm pyc pyo pyd mo sqlite sqlite3 npy npz pkl parquet onnx
    safetensors""".split()  # noqa: SIM905 - a list would take a page
)
_TRANSLATION = re.compile(
    r"(?:^|/)(?:translations?|locales?|i18n|l10n)/(?!en\b|en_)[a-z]{2,3}(?:[-_]\w+)?(?:/.*)?\.(?:json|ya?ml|toml|po)$"
)
_TEST = re.compile(
    r"(?:^|/)(?:tests|__tests__|__mocks__|testdata|test[-_]utils|e2e|(?:unit|integration)[-_]?tests?)/"
    r"|^(?:src/)?(?:test|testing)/|(?:^|/)test/.*(?<!\.py)$"
    r"|(?:^|/)(?:test_[^/]*|tests\.(?:py|rs)|conftest\.py)$|(?:_test|\.test|\.spec)\.\w+$",
    re.IGNORECASE,
)
_TEST_CASE = re.compile(
    r"(?:^|/)(?:test_[^/]*\.py|tests\.(?:py|rs)|tests/[^/]*\.rs|__tests__/.*\.[cm]?[jt]sx?)$"
    r"|(?:_test|\.test|\.spec|_spec|Tests?)\.(?:py|go|rs|[cm]?[jt]sx?|rb|java|kt|cs|swift|php)$"
)
_SUPPORT = re.compile(
    r"(?:^|/)(?:examples?|docs?|benchmarks?|website|cookbook|vendor|_vendor|third_party|\.github)/"
    r"|^(?:scripts|evals?|samples?|demos?|bin)/|^\.\w+/|^(?:setup|noxfile)\.py$",
    re.IGNORECASE,
)
_RECORD = re.compile(
    r"(?<![a-z])(?:change|history|news|release|upgrad|deprecat|whatsnew)"
    r"|(?:^|/)_?(?:blog|posts|adrs?|rfcs?|plans?|specs?)/|\d{4}-\d\d",
    re.IGNORECASE,
)
_MIGRATION = re.compile(r"(?<![a-z])migrat")
_RECORDED = (".jsonl", ".csv", ".log", ".snap", ".traj", ".ipynb", ".patch", ".diff")


@lru_cache(maxsize=1 << 17)
def role_of(path: str) -> Role:
    if _TEST.search(path):
        return "test"
    return "support" if _SUPPORT.search(path) else "product"


@lru_cache(maxsize=1 << 17)
def is_test_case(path: str) -> bool:
    """Whether a runner takes it for a file of tests, which a helper or a fixture beside one is not."""
    return _TEST_CASE.search(path) is not None


def tells_of_the_past(path: str, *, is_code: bool) -> bool:
    """Whether it is a migration, or a record such as a changelog, which rightly keeps old names."""
    return bool(_MIGRATION.search(path) or (not is_code and (_RECORD.search(path) or is_recorded_data(path))))


def is_recorded_data(path: str) -> bool:
    return path.lower().endswith(_RECORDED)


def may_reach(path: str, target: str) -> bool:
    """Whether a mere match of names may lead from one file to another. Never from the product into tests."""
    return role_of(target) == "product" or target == path or role_of(target) == role_of(path) == "support"


def is_binary(path: str) -> bool:
    return path.rpartition(".")[2].lower() in _BINARY


def is_unreadable(path: str) -> bool:
    """Whether its name alone shows that no person wrote it as text."""
    return is_binary(path) or path.lower().endswith(_GENERATED)


def is_translation(path: str) -> bool:
    """Whether it holds a program's messages in a language other than English."""
    return _TRANSLATION.search(path) is not None


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def joined(folder: str, path: str) -> str:
    """A path as written in a file of this folder, from the root."""
    whole = posixpath.normpath(posixpath.join(folder, path))
    return "" if whole == "." else whole


@lru_cache(maxsize=1 << 17)
def stem_of(path: str) -> str:
    """The name that people call a file by: `cadence` for `mailer/cadence.py` and for `cadence/__init__.py`."""
    folder, _, name = path.rpartition("/")
    name = name.rpartition(".")[0] or name
    return folder.rpartition("/")[2] or name if name in ("__init__", "index", "mod") else name


def subject_of(test: str) -> str:
    """The stem of the file that a test is named after."""
    return stem_of(test).removeprefix("test_").removesuffix("_test").partition(".")[0]
