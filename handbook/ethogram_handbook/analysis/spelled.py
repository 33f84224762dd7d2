"""The flow of a setting that only a string names: a flag that is parsed by hand, or a variable listed in a table."""

import re
from collections.abc import Iterator

from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.analysis.onward import Holder, Hop, Stepper
from ethogram_handbook.analysis.reading import Reader
from ethogram_handbook.analysis.settings import flow_of, name_of
from ethogram_handbook.model.facts import MEMBER, FileFacts
from ethogram_handbook.model.flows import Flow, LiteralValue
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import stems
from ethogram_handbook.source.paths import role_of

_SETTING = re.compile(r"--\w[\w-]+|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+")
_LONGEST_ROW = 6
_MOST_FIELDS = 4


def flow_of_spelled(reader: Reader, name: str) -> Footprint:
    """It has no sites unless the string leads to something that holds a value."""
    sites: dict[tuple[str, int, str], Site] = {}
    followed, is_cut = set[Holder](), False
    for path in sorted(reader.graph.mentioning(name)) if _SETTING.fullmatch(name) else ():
        file = reader.graph.files[path]
        if role_of(path) != "product" or not file.language.is_code:
            continue
        for spelling in (flow for flow in file.facts.flows if flow.source == LiteralValue(name)):
            for hop in (*_set_under(reader, path, spelling, name), *_named_beside(reader, path, spelling, name)):
                if hop.onward and hop.onward not in followed:
                    followed.add(hop.onward)
                    flow = flow_of(reader, hop.onward)
                    is_cut |= bool(flow.frontier)
                    for site in (Site(path, spelling.owner, spelling.line, "declares"), hop.site, *flow.sites):
                        sites.setdefault((site.path, site.line, site.role), site)
    return Footprint(name, "setting", list(sites.values()))


def _set_under(reader: Reader, path: str, spelling: Flow, name: str) -> Iterator[Hop]:
    """What is set where an argument has been found to be this flag, if its name shares a word with the flag's."""
    facts = reader.graph.files[path].facts
    branches = (one for one in facts.branches if one.kind in ("if", "case") and one.line == spelling.line)
    for branch in branches if name.startswith("--") else ():
        for flow in facts.flows:
            if branch.start <= flow.line <= branch.end and flow is not spelling:
                for hop in Stepper(reader, through_sums=True).hops_of(path, flow):
                    held = (*hop.onward.keys, name_of(hop.onward).rpartition(".")[2]) if hop.onward else ()
                    if not set(stems(name)).isdisjoint(stems(" ".join(held))):
                        yield hop


def _named_beside(reader: Reader, path: str, spelling: Flow, name: str) -> Iterator[Hop]:
    """The field that the same row of a table names, as in `("APP_LOG_FILE", "log_file")`."""
    graph, facts = reader.graph, reader.graph.files[path].facts
    row = _row_of(facts, spelling.line)
    for flow in facts.flows:
        text = flow.source.value if flow.line in row and isinstance(flow.source, LiteralValue) else None
        if not isinstance(text, str) or text == name or set(stems(name)).isdisjoint(stems(text)):
            continue
        owners = [one for one in graph.declared(MEMBER, text) if role_of(one.path) == "product"]
        for owner in owners if len(owners) <= _MOST_FIELDS else ():
            if text in reader.fields_of(node(owner.path, owner.detail)):
                field = Holder(node(owner.path, f"{owner.detail}.{text}"), resolved=False)
                yield Hop(Site(path, flow.owner, flow.line, "stores", False, f"names `{name_of(field)}`"), field)


def _row_of(facts: FileFacts, line: int) -> range:
    """The small record that a line stands in. In a table whose keys are the settings, that is the line alone."""
    for table in facts.enumerations:
        lines = range(table.start, table.end + 1)
        is_record = table.kind == "keys" and not any(_SETTING.fullmatch(member.name) for member in table.members)
        if is_record and line in lines and len(lines) <= _LONGEST_ROW:
            return lines
    return range(line, line + 1)
