"""Gives any topic's list."""

from ethogram_handbook.analysis.reading import Reader
from ethogram_handbook.claims.units.anatomy.parts import Anatomy
from ethogram_handbook.claims.units.derived import DerivedUnits
from ethogram_handbook.claims.units.topics.items import Item, Project, Topic
from ethogram_handbook.claims.units.topics.limits import limits
from ethogram_handbook.claims.units.topics.prompts import prompts
from ethogram_handbook.claims.units.topics.settings import settings
from ethogram_handbook.claims.units.topics.state import state
from ethogram_handbook.claims.units.topics.tools import tools
from ethogram_handbook.model.ids import node


def items_of(topic: Topic, derived_units: DerivedUnits, anatomy: Anatomy) -> list[Item]:
    """The most important first."""
    project = Project(Reader(derived_units.graph), derived_units.running_paths, anatomy.distances)
    match topic:
        case "tools":
            return tools(project)
        case "prompts":
            return prompts(project, anatomy.parts.get("system_prompt", []))
        case "settings":
            loops = anatomy.parts.get("loop", [])[:1]
            return settings(project, [node(site.path, site.symbol.partition(".")[0]) for site in loops])
        case "limits":
            return limits(project, anatomy.parts.get("limit", []))
        case "state":
            return state(project)
