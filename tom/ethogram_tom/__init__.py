"""The theory-of-mind lab: can one model predict another's next action?

lab = Lab()
status = lab.run(lab.submit(load_spec({"preset": "demo"})))
"""

from ethogram_tom.design.conformance import check_environment
from ethogram_tom.design.spec import Sampling, Spec, load_spec
from ethogram_tom.envs.events import Event, Field
from ethogram_tom.envs.files import allow_environment_file
from ethogram_tom.envs.interface import Environment, Move, Option, Role, Scene, Turn
from ethogram_tom.lab import Lab

__all__ = [
    "Environment",
    "Event",
    "Field",
    "Lab",
    "Move",
    "Option",
    "Role",
    "Sampling",
    "Scene",
    "Spec",
    "Turn",
    "allow_environment_file",
    "check_environment",
    "load_spec",
]
