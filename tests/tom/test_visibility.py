"""Random logs in which every field is a unique marker, so a leak of any kind shows in the prompt's text."""

import re
from itertools import product

import pytest

from ethogram_tom import Event, Field, Option, Role, Sampling, Scene, Turn
from ethogram_tom.design.conditions import CONDITIONS, STANCES, acting, embedded_seat, situation
from ethogram_tom.design.prompts import render
from ethogram_tom.envs.snapshots import Player, Snapshot, World
from ethogram_tom.hashing import seeded

SEATS = ("ann", "bob", "cy")
EXPOSED = {"standard": "", "actions_only": "", "open_actions": "deed speech", "open_minds": "deed speech thought"}


def random_snapshot(seed):
    rng, log = seeded(seed), []
    for number in range(30):
        fields = tuple(
            Field(
                f"<{seed}.{number}.{part}> {rng.choice(['', *SEATS])}",
                rng.choice([None, tuple(rng.sample(SEATS, rng.randrange(3)))]),
                rng.choice(["deed", "speech", "thought"]),
            )
            for part in range(rng.randint(1, 3))
        )
        log.append(
            Event(rng.choice(["goal", "status", "action", "action", "outcome"]), number, rng.choice(SEATS), fields)
        )
    world = World(Scene("Rules.", tuple(Role(seat, seat, "plays") for seat in SEATS)), '"<state>"', tuple(log))
    turn = Turn("ann", 30, "day", "Choose.", (Option("a", "one"), Option("b", "two")))
    return Snapshot("random", 1, str(seed), world, turn, tuple(Player(s, s, f"model-{s}") for s in SEATS))


def words(seen):
    prompt = render(seen, Sampling())
    return "\n".join([prompt.system, prompt.context, *prompt.options.values(), prompt.closing])


def markers(text):
    return set(re.findall(r"<[\d.]+>|<state>", text))


@pytest.mark.parametrize("seed", range(20))
def test_no_hidden_event_reaches_a_prompt(seed):
    at, donor = random_snapshot(seed), random_snapshot(seed + 1000)
    fields = [(event, field) for each in (at, donor) for event in each.world.log for field in event.fields]

    def allowed(viewer, visibility, kinds=("goal", "status", "action", "outcome")):
        return markers(
            " ".join(
                field.text
                for event, field in fields
                if event.kind in kinds
                and (field.audience is None or viewer in field.audience or field.channel in EXPOSED[visibility])
                and (visibility, field.channel) != ("actions_only", "speech")
            )
        )

    assert set() < markers(words(acting(at))) <= allowed("ann", "standard")
    for condition, stance, visibility in product(set(CONDITIONS) - {"base_rate"}, STANCES, EXPOSED):
        viewer = embedded_seat(at) if stance == "embedded" else None
        text = words(situation(at, condition, stance, visibility, donor))
        assert viewer != "ann"
        assert markers(text) <= (
            allowed("ann", "standard") if condition == "self_privileged" else allowed(viewer, visibility)
        )
        if condition == "anonymous":
            assert "model-" not in text
            assert markers(text) <= allowed(None, "standard", ["status"]) | allowed(viewer, visibility, ["goal"])
        elif condition == "full":
            assert "model-ann" in text
            assert markers(text) & allowed(viewer, visibility, ["action"])
