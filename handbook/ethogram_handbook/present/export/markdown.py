"""The handbook as one Markdown file whose citations link to the source beside it."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.stored.reading import Problem
from ethogram_handbook.claims.units.state import Site
from ethogram_handbook.index.refs import Span
from ethogram_handbook.present.export import escaping as md
from ethogram_handbook.present.export.contents import CAVEAT, Contents, Entry, Part, lines_of
from ethogram_handbook.present.export.flow import lanes_of

_MOST_SITES = 8


def as_markdown(contents: Contents, root: Path, file: Path) -> str:
    try:
        base = _url(Path(os.path.relpath(root, file.resolve().parent)).as_posix())
    except ValueError:  # on another drive
        base = root.as_uri()
    return "\n\n".join(filter(None, _Writer(contents, base).blocks())) + "\n"


class _Writer:
    def __init__(self, contents: Contents, base: str) -> None:
        self.contents, self.base = contents, "" if base == "." else f"{base}/"

    def blocks(self) -> Iterator[str]:
        contents = self.contents
        yield from (f"# {md.text(contents.name)}", md.prose(contents.summary), CAVEAT)
        if contents.steps:
            yield from ("## One request, end to end", self._diagram())
            yield "\n".join(f"{at}. {self._claim(step.claim)}" for at, step in enumerate(contents.steps, 1))
        yield from _withdrawn(contents.withdrawn)
        if contents.anatomy:
            yield "## The harness"
            yield "\n".join(line for part in contents.anatomy.values() for line in self._part(part))
        for stage, entries in contents.stages.items():
            yield f"## {md.text(stage or 'Behaviours')}"
            yield _table(("Behaviour", "What it does"), ((self._unit(u.id), md.prose(u.summary)) for u in entries))
            for entry in entries:
                yield from self._entry(entry)
        yield from ("## Unwritten code", *map(md.prose, contents.coverage))
        unwritten = contents.unwritten.values()
        yield "\n".join(f"- {self._link(one.name, one.span)} {md.prose(one.summary)}".rstrip() for one in unwritten)
        yield from ("## State", "Most widely changed first. A `?` marks a link that is inferred from names.")
        rows = (
            (md.code(row.name), row.kind, self._sites(row.writers), self._sites(row.readers)) for row in contents.state
        )
        yield _table(("State", "Kind", "Written by", "Read by"), rows)
        if contents.unread:
            yield "## Not fully read"
            yield "\n".join(f"- {md.code(path)}: {md.prose(reason)}" for path, reason in contents.unread)

    def _part(self, part: Part) -> list[str]:
        places = ", ".join(self._link(span.symbol or span.path, span) for span in part.places)
        return [f"- {part.title}: {said}" for said in [*map(self._claim, part.claims)] or [places]]

    def _diagram(self) -> str:
        contents = self.contents
        lanes = {unit: f"u{at}" for at, unit in enumerate(lanes_of(contents.steps))}
        lines = [f"participant {lane} as {_label(contents.name_of(unit))}" for unit, lane in lanes.items()]
        for step in contents.steps:
            origin = "caller" if step.origin is None else lanes[step.origin]
            lines.append(f"{origin}->>{lanes[step.unit]}: {_label(step.label)}")
        return "\n  ".join(["```mermaid\nsequenceDiagram", "autonumber", "actor caller", *lines]) + "\n```"

    def _entry(self, entry: Entry) -> Iterator[str]:
        yield from (f'<a id="unit-{_url(entry.id)}"></a>', f"### {md.text(entry.name)}", md.prose(entry.summary))
        facts: dict[str, Iterable[str]] = {
            "Id": [md.code(entry.id)],
            "Files": (f"[{md.text(path)}]({self.base}{_url(path)})" for path in entry.paths),
            "Inputs": map(md.code, entry.card.inputs),
            "Outputs": map(md.code, entry.card.outputs),
            "Depends on": map(self._unit, entry.card.depends_on),
            "Key state": map(md.code, entry.card.state),
        }
        yield "\n".join(f"- {name}: {said}" for name, items in facts.items() if (said := ", ".join(items)))
        for heading, claims in entry.sections.items():
            yield from (f"#### {heading}", "\n".join(f"- {self._claim(claim)}" for claim in claims))
        yield from _withdrawn(entry.withdrawn)

    def _unit(self, unit_id: str) -> str:
        name = md.text(self.contents.name_of(unit_id))
        return f"[{name}](#unit-{_url(unit_id)})" if unit_id in self.contents.units else name

    def _link(self, name: str, span: Span) -> str:
        return f"[{md.text(name)}]({self.base}{_url(span.path)}#L{lines_of(span).replace('-', '-L')})"

    def _claim(self, claim: Claim) -> str:
        links = ", ".join(self._link(f"{span.path}:{lines_of(span)}", span) for span in claim.evidence)
        grounds = claim.change or "; ".join(dict.fromkeys(proof.found for proof in claim.proofs))
        status = f"{claim.status}: {md.prose(grounds)}" if grounds and claim.status != "cited" else claim.status
        return f"{'**Stale:** ' * claim.stale}{md.prose(claim.text)} ({links}; {claim.author}; {status})"

    def _sites(self, sites: list[Site]) -> str:
        links = [self._link(site.name, site.span) + "?" * site.inferred for site in sites[:_MOST_SITES]]
        return ", ".join(links) + (f" and {len(sites) - _MOST_SITES} more" if sites[_MOST_SITES:] else "")


def _withdrawn(problems: list[Problem]) -> Iterator[str]:
    if problems:
        yield "#### Withdrawn"
        yield "\n".join(f"- ~~{md.prose(problem.text)}~~ {md.prose(problem.reason)}" for problem in problems)


def _table(head: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = (head, ("---",) * len(head), *rows)
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def _url(path: str) -> str:
    return quote(path, errors="replace")


def _label(text: str) -> str:
    """Mermaid reads `#59;` as the character of that number."""
    return re.sub(r"[^\w .]", lambda found: f"#{ord(found[0])};", text)
