"""Format 3 of a unit's file: Markdown with one line for each claim. Every later release must read what this writes.

A blank line follows each claim and a fixed line ends the file, so that git sees edits to two claims as apart.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

from ethogram_core import EthogramError
from ethogram_handbook.claims.stored.escaping import CODE_SPAN, escaped, in_code, unescaped
from ethogram_handbook.claims.stored.files import (
    FORMAT,
    LONGEST_TEXT,
    MOST_LINKS,
    StoredClaim,
    UnitFile,
    Writer,
    new_id,
)
from ethogram_handbook.model.words import clip

_COVERS = "covers"
_EXAMPLE = "- What it does. (see `path::symbol`)"
_LONGEST_LINE = (2 + 2 * MOST_LINKS) * LONGEST_TEXT
_FOOTER = re.compile(r"<!--\s*Ethogram, format (\d{1,9})(?:, by (agent|model))?.*-->", re.IGNORECASE)
_BULLET = re.compile(r"(?:[-*+]|\d{1,3}[.)])(?:\s+|$)")
_STARTS = re.compile(rf"#|<!--\s*Ethogram|stage:|{_BULLET.pattern}|<{{7}}|={{7}}|>{{7}}", re.IGNORECASE)
_TAG = re.compile(r"<!--\s*(?P<id>[a-z\d]{3,20})(?:, by (?P<author>agent|model))?\s*-->$", re.IGNORECASE)
_CITATION = re.compile(rf"\\.|{CODE_SPAN}|(?P<see>\(see\b:?)", re.IGNORECASE)
_ITEM = re.compile(rf"{CODE_SPAN}|(?P<facts>;\s*facts?\b:?)|(?P<bare>[^\s,;`][^,;`]*)", re.IGNORECASE)


def is_ours(text: str) -> bool:
    return _FOOTER.search(text[-200:]) is not None


def dump(file: UnitFile) -> str:
    blocks = [f"# {escaped(file.title)}", *map(escaped, filter(None, file.summary.split("\n\n")))]
    blocks += [f"Stage: {escaped(file.stage)}"] if file.stage else []
    for name, claims in file.claims.items():
        blocks += [_heading(name), *(_line(claim, file.author) for claim in claims)] if claims else []
    blocks += [_heading(_COVERS), "\n".join(f"- {in_code(ref)}" for ref in file.covers)] if file.covers else []
    return "\n\n".join([*blocks, f"<!-- Ethogram, format {FORMAT}, by {file.author} -->\n"])


def _heading(name: str) -> str:
    return f"## {name.replace('_', ' ').capitalize()}"


def _line(claim: StoredClaim, author: Writer) -> str:
    refs = "".join(f"{',' * bool(at)} {in_code(ref)}" for at, ref in enumerate(claim.evidence))
    facts = f"; facts {', '.join(map(in_code, claim.facts))}" if claim.facts else ""
    credit = f", by {claim.author}" if claim.author != author else ""
    return f"- {escaped(claim.text)} (see{refs}{facts}) <!-- {claim.id}{credit} -->"


@dataclass
class _Block:
    """A heading, a paragraph or an item of a list, on one line however an editor has wrapped it."""

    source: str
    number: int
    text: str

    def refuse(self, fault: str) -> NoReturn:
        raise EthogramError(f"{self.source}, line {self.number}: {fault} The line is: {clip(self.text[:200], 60)}")


def _blocks(text: str, source: str) -> Iterator[_Block]:
    lines: list[str] = []
    for number, line in enumerate([*map(str.strip, text.rstrip("\x1a").split("\n")), ""], 1):
        if lines and (not line or _STARTS.match(line) or lines[0].startswith("#")):
            yield _Block(source, number - len(lines), " ".join(lines))
            lines = []
        lines += [line] if line else []


def load(text: str, source: str, unit_id: str, fields: Sequence[str]) -> UnitFile:
    """Whatever saving the file again would lose is an error that names its line."""
    blocks, author = list(_blocks(text, source)), _author(text, source)
    if not blocks or not re.match(r"#\s*[^#\s]", blocks[0].text):
        (blocks or [_Block(source, 1, "")])[0].refuse("A unit begins with its title, as `# Title`.")
    file = UnitFile(unescaped(blocks[0].text[1:].strip()), author=author, claims=dict.fromkeys(fields, ()))
    section = ""
    covers: list[str] = []
    claims: list[tuple[str, StoredClaim]] = []
    for block in (block for block in blocks[1:] if not _FOOTER.fullmatch(block.text)):
        if len(block.text) > _LONGEST_LINE:
            block.refuse(f"It has over {_LONGEST_LINE:,} characters. Shorten it.")
        if re.match(r"<{7}|={7}|>{7}", block.text):
            block.refuse("It is a merge conflict's marker. Keep the claims of both sides, and remove the markers.")
        if block.text.startswith("#"):
            section = _section(block, (*fields, _COVERS))
        elif not section:
            file = _with_paragraph(file, block)
        elif not (bullet := _BULLET.match(block.text)):
            block.refuse(f"Under a heading each line is an item, such as: {_EXAMPLE}.")
        elif section == _COVERS:
            covers += _items(block.text[bullet.end() :])[0]
        else:
            claims.append((section, _claim(block, block.text[bullet.end() :], author)))
    return replace(file, covers=tuple(dict.fromkeys(covers)), claims=_by_field(claims, unit_id, fields))


def _author(text: str, source: str) -> Writer:
    footer = _FOOTER.search(text[-200:])
    if footer and int(footer[1]) > FORMAT:
        raise EthogramError(f"{source} has format {footer[1]}, and this version reads {FORMAT}. Upgrade Ethogram.")
    return "model" if footer and (footer[2] or "").lower() == "model" else "agent"


def _section(block: _Block, names: Sequence[str]) -> str:
    name = re.sub(r"[\s-]+", "_", unescaped(block.text).strip("#: ").lower())
    if name not in names:
        block.refuse(f"A heading is one of {', '.join(_heading(one) for one in names)}.")
    return name


def _with_paragraph(file: UnitFile, block: _Block) -> UnitFile:
    if _BULLET.match(block.text):
        block.refuse(f"A claim goes under a heading, such as {_heading(next(iter(file.claims)))}.")
    if block.text.lower().startswith("stage:"):
        return replace(file, stage=unescaped(block.text.partition(":")[2].strip()))
    return replace(file, summary=f"{file.summary}\n\n{unescaped(block.text)}".strip())


def _claim(block: _Block, line: str, author: Writer) -> StoredClaim:
    tag = _TAG.search(line[-60:])
    line = line.removesuffix(tag[0] if tag else "").rstrip()
    citation = [found for found in _CITATION.finditer(line) if found["see"]][-1:]
    if not citation or not line.endswith((")", ").")):
        block.refuse(f"A claim ends with the code that it cites, such as: {_EXAMPLE}.")
    text = unescaped(line[: citation[0].start()].strip())
    refs, facts = _items(line[citation[0].end() :].removesuffix(".")[:-1])
    if max(map(len, (text, *refs, *facts))) > LONGEST_TEXT or max(len(refs), len(facts)) > MOST_LINKS:
        block.refuse(f"A claim has at most {LONGEST_TEXT:,} characters, and {MOST_LINKS} refs or facts.")
    if tag and tag["author"]:
        author = "model" if tag["author"].lower() == "model" else "agent"
    return StoredClaim(tag["id"].lower() if tag else "", text, tuple(dict.fromkeys(refs)), tuple(facts), author)


def _items(text: str) -> tuple[list[str], list[str]]:
    """The refs and the facts of a citation. A person may leave out their backticks."""
    refs: list[str] = []
    facts: list[str] = []
    filling = refs
    for found in _ITEM.finditer(text):
        if found["facts"]:
            filling = facts
        else:
            filling.append((found["code"] or found["bare"]).strip())
    return refs, facts


def _by_field(
    claims: list[tuple[str, StoredClaim]], unit_id: str, fields: Sequence[str]
) -> dict[str, tuple[StoredClaim, ...]]:
    """A line that a merge has doubled counts once, and a claim that was typed without an id gets one."""
    found: dict[str, list[StoredClaim]] = {name: [] for name in fields}
    taken = {claim.id for _, claim in claims}
    for name, claim in dict.fromkeys(claims):
        found[name].append(claim if claim.id else replace(claim, id=new_id(unit_id, name, claim.text, taken)))
        taken.add(found[name][-1].id)
    return {name: tuple(held) for name, held in found.items()}
