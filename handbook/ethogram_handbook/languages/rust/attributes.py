"""What the attributes above a Rust item say: that it is a test, a flag of clap, or a field that serde names."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ethogram_handbook.languages.rust.conventions import PATH_ATTRIBUTES

_PATH = re.compile(r'\b(\w+)\s*=\s*"(\w+(?:::\w+)*)"')
_DEFAULT = re.compile(
    r'\bdefault_value(?:_t)?\s*=\s*(?:(true|false|-?(?:0|[1-9][\d_]{0,17})(?:\.\d+)?)|"([^"\\]*)")\s*[,)]'
)
_TEST = re.compile(r"#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)")
_OPTION = re.compile(r"#\[(?:arg|clap|structopt)\(")
_SERDE = re.compile(r"\b(?:Deserialize|Serialize)\b")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True)
class Attributes:
    text: str = ""
    line: int = 0

    def paths(self) -> Iterator[tuple[str, str, int]]:
        """The functions and modules that strings name, each after its key and before its line."""
        for found in _PATH.finditer(self.text):
            if found[1] in PATH_ATTRIBUTES:
                yield found[1], found[2], self.line + self.text.count("\n", 0, found.start())

    @property
    def default(self) -> str | int | float | bool | None:
        """The literal that clap gives a field when its flag is left out."""
        found = _DEFAULT.search(self.text)
        return json.loads(found[1].replace("_", "")) if found and found[1] else found and found[2]

    def value(self, key: str) -> str:
        found = re.search(rf'\b{key}\s*(?:=|\(\s*(?:de)?serialize\s*=)\s*"([^"]+)"', self.text)
        return found.group(1) if found else ""

    def has(self, word: str) -> bool:
        return re.search(rf"\b{word}\b", _STRING.sub("", self.text)) is not None

    def for_fields_of(self, variant: "Attributes") -> "Attributes":
        """What an enum's attributes mean to the fields of one variant. Its own `rename_all` is for the variants."""
        of_enum = re.sub(r"\brename_all\b", "", self.text).replace("rename_all_fields", "rename_all")
        return Attributes(variant.text + of_enum)

    @property
    def is_test(self) -> bool:
        return _TEST.search(self.text) is not None

    @property
    def is_option(self) -> bool:
        return _OPTION.search(self.text) is not None

    @property
    def is_serialised(self) -> bool:
        return _SERDE.search(self.text) is not None


def serialised_name(name: str, own: Attributes, of_type: Attributes) -> str:
    """What serde calls a field or a variant. It is empty for one that has no name there."""
    if not of_type.is_serialised or own.has("skip") or own.has("flatten"):
        return ""
    return own.value("rename") or _in_case(name.removeprefix("r#"), of_type.value("rename_all"))


def flag_of(name: str, own: Attributes, of_type: Attributes) -> str:
    if not own.is_option or not own.has("long"):
        return ""
    return "--" + (own.value("long") or _in_case(name.removeprefix("r#"), of_type.value("rename_all") or "kebab-case"))


def variable_of(name: str, own: Attributes) -> str:
    """The variable of the environment that clap fills a field from."""
    if not own.is_option or not own.has("env"):
        return ""
    return own.value("env") or name.upper()


def _in_case(name: str, case: str) -> str:
    pieces = [piece.lower() for piece in re.split(r"_|(?<=.)(?=[A-Z])", name) if piece]
    pascal = "".join(piece.capitalize() for piece in pieces)
    spellings = {
        "lowercase": name.lower(),
        "UPPERCASE": name.upper(),
        "PascalCase": pascal,
        "camelCase": pascal[:1].lower() + pascal[1:],
        "snake_case": "_".join(pieces),
        "SCREAMING_SNAKE_CASE": "_".join(pieces).upper(),
        "kebab-case": "-".join(pieces),
        "SCREAMING-KEBAB-CASE": "-".join(pieces).upper(),
    }
    return spellings.get(case, name)
