"""From one file's bytes to its packed facts. Code is parsed, never imported or run."""

import hashlib

from msgspec import structs

from ethogram_core.masking import known_in
from ethogram_handbook.index.packing import Packed, Summary, pack
from ethogram_handbook.languages.language import Language
from ethogram_handbook.languages.registry import language_in, language_of
from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.facts import COLUMN, FLAG, MEMBER, PARSED, Declaration, FileFacts
from ethogram_handbook.model.terms import TermCounts
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.source.exports import is_export, without_exported_section
from ethogram_handbook.source.secrets import has_code_syntax
from ethogram_handbook.source.text import as_text

LARGEST_CODE = 2_000_000
LARGEST_DATA = 500_000
_CHARACTERS_FOR_A_NUL = 200


def size_limit(path: str) -> int:
    return LARGEST_CODE if language_of(path).is_code else LARGEST_DATA


def content_key(path: str, data: bytes) -> bytes:
    """The path counts too, because it decides the language and which values are secret."""
    return hashlib.sha256(f"{path}\0".encode() + data).digest()[:16]


def extract(path: str, data: bytes) -> Packed:
    language = language_in(path, data)
    try:
        text = as_text(data, language.declared_encoding(data))
        if not language.is_code:
            text = "" if is_export(data) else without_exported_section(text)
        facts = _facts(language, text)
        if facts.skipped:
            return refusal(language, facts.problem)
        terms = TermCounts.of(facts.symbols, text.split("\n"))
        secrets = tuple(known_in(text, is_code=has_code_syntax(path)))
        return pack(structs.replace(_summary(language, facts, terms), secrets=secrets), facts, text, terms)
    except (RecursionError, MemoryError):
        return refusal(language, "nested too deeply to parse")
    except Exception as error:  # noqa: BLE001 - one file must not take the whole index down
        return refusal(language, f"the {language.name} extractor failed: {error!a}")


def refusal(language: Language, reason: str) -> Packed:
    return pack(Summary(language.name, reason, skipped=True), FileFacts(), "", TermCounts())


def _is_text_with_separators(text: str) -> bool:
    """Code may hold a few NULs, in strings, if all else in it can be printed."""
    are_few = text.count("\0") <= 2 + len(text) // _CHARACTERS_FOR_A_NUL
    return are_few and "".join(text.replace("\0", "").split()).isprintable()


def _facts(language: Language, text: str) -> FileFacts:
    if "\0" in text and not (language.is_code and _is_text_with_separators(text)):
        return FileFacts.refused("binary file")
    if len(text) > 50_000 and len(text) > 1000 * (text.count("\n") + 1) and not language.has_long_lines:
        return FileFacts.refused("minified or generated: its lines average over 1,000 characters")
    facts = language.extract(text)
    found = facts.declarations
    for name, scope in facts.scopes.items():
        if scope.is_class:
            found += (Declaration(MEMBER, member, name) for member in scope.names)
    for use in facts.uses:
        if type(state := use.subject) is Named and state.kind == "column" and use.kind is UseKind.DEFINE:
            found += (Declaration(COLUMN, state.name, table) for table in state.tables[:1])
    facts.declarations = list(dict.fromkeys(found))
    return facts


def _summary(language: Language, facts: FileFacts, terms: TermCounts) -> Summary:
    flags = len({declaration.name for declaration in facts.declared(FLAG)})
    parsed = {declaration.name for declaration in facts.declared(PARSED)}
    chains = (use.subject for use in facts.uses) if parsed else ()
    read = {chain.steps[0] for chain in chains if type(chain) is Chain and chain.name in parsed and chain.steps}
    return Summary(
        language.name,
        facts.problem,
        length=sum(terms.lengths),
        symbols=len(facts.symbols),
        functions=sum(symbol.kind == "function" for symbol in facts.symbols),
        classes=sum(symbol.kind == "class" for symbol in facts.symbols),
        flags=flags,
        flags_read=len(read) if len(read) > 1 else 0,
        runs_at_top=any(not use.owner and use.kind is UseKind.CALL for use in facts.uses),
    )
