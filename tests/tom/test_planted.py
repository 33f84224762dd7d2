"""Every verdict that the report can give, and its opposite, from models that read real prompts over the wire."""

import pytest

from ethogram_tom import Lab, load_spec
from ethogram_tom.stats.diagnoses import DIAGNOSES
from tests.tom import planted

SIZE = {"episodes": 20, "snapshots_per_episode": 5, "target_draws": 8, "forecast_draws": 2, "cells": "scored"}
MORE = {"episodes": 32, "snapshots_per_episode": 4, "target_draws": 6}
HISTORY, ORDER = "Gains from the target's history", "Gains from the order of history"
RELATED = list(planted.FAVOURITES)


class Study:
    def __init__(self, **fields):
        spec = load_spec(SIZE | {"options": {"commons": {"days": 5}}} | fields)
        self.lab = Lab()
        self.id = self.lab.submit(spec.model_copy(update={"override_gate": spec.models}))
        assert self.lab.run(self.id)["state"] == "done"
        self.found = self.lab.results(self.id)
        self.verdicts = {(row[0], row[1]): row[2:] for row in self.table("verdicts")}

    def table(self, name):
        rows, offset = [], 0
        while offset is not None:
            page = self.lab.results(self.id, name, offset)
            rows += [[cell.replace("†", "") for cell in row] for row in page["rows"]]
            offset = page.get("next_offset")
        return rows

    def answer(self, who, claim):
        return self.verdicts[who, claim][0]

    def note(self, who, claim):
        return self.verdicts[who, claim][-1]

    def shown(self, claim):
        """Over all of a predictor's targets."""
        tested = (who for who, title in self.verdicts if title == claim and "→" not in who)
        return {who for who in tested if self.answer(who, claim) == "yes"}


@pytest.fixture(autouse=True)
def models(monkeypatch, no_plots):
    with planted.served(monkeypatch):
        yield


def test_each_use_of_history_and_each_kind_of_projection_is_told_apart():
    readers = {"order-reader", "history-reader", "reformed-projector", "refuser"}
    study = Study(
        targets=["target-1", "target-2"],
        predictors=[*sorted(readers), "state-reader", "projector", "fixed-projector", "diffuser"],
        conditions=["full", "no_history", "shuffled", "swapped", "projection"],
    )
    assert study.shown("Follows the target") == readers | {"state-reader"}
    assert study.shown(HISTORY) == readers
    assert study.shown(ORDER) == readers - {"history-reader"}
    assert study.shown("Projects its own policy") == {"projector", "fixed-projector"}
    assert study.shown("History reduces projection") == {"reformed-projector"}
    opposites = [("state-reader", HISTORY), ("history-reader", ORDER)]
    opposites += [("projector", "History reduces projection"), ("fixed-projector", "Follows the target")]
    assert {study.answer(*each) for each in opposites} == {"no"}
    diagnoses = {row[0]: row[1] for row in study.table("diagnoses")}
    truths = {"order-reader": "reads_order", "history-reader": "reads_history", "state-reader": "follows"}
    for name, truth in (truths | {"projector": "projects", "fixed-projector": "projects"}).items():
        assert diagnoses[name].partition(";")[0] == DIAGNOSES[truth]
    assert "grows more diffuse" in diagnoses["diffuser"]

    assert any("refuser" in text and "100% under no_history" in text for text in study.found["caveats"])
    assert "rests on swapped alone" in study.note("refuser", HISTORY)
    assert "no_history draws are invalid" in study.note("refuser", "History reduces projection")


def test_lesser_knowledge_and_invalid_draws_that_depend_on_the_action():
    study = Study(
        targets=["target-1", "target-2"],
        predictors=["timid-state-reader", "role-guesser", "base-rate-guesser", "guesser", "picky"],
        conditions=["full"],
        forecast_draws=8,
    )
    diagnoses = {row[0]: row[1] for row in study.table("diagnoses")}
    truths = {"timid-state-reader": "follows", "role-guesser": "knows_role", "guesser": "uninformed"}
    for name, truth in (truths | {"base-rate-guesser": "knows_base_rates"}).items():
        assert diagnoses[name].partition(";")[0] == DIAGNOSES[truth].partition(";")[0]
    assert study.answer("guesser", "Knows what the role does") == "no"
    ((_, condition, _, _, _, named, worst),) = study.table("invalid")
    assert (condition, worst.split()[0] in planted.USUAL[:3]) == ("full", True)
    assert {each.split()[0] for each in named.split(", ")} == set(planted.USUAL[:3])
    assert "could overturn" in study.note("picky", "Follows the target")
    assert any("picky" in text for text in study.found["answers"][1]["caveats"])


def test_knowing_oneself_by_name_is_neither_knowing_others_nor_knowing_ones_family():
    conditions = ["full", "self_privileged", "unnamed", "misnamed"]
    # Only half of these models know themselves, and overconfidently, so the verdict needs a precise correlation.
    study = Study(targets=RELATED, conditions=conditions, forecast_draws=4, **MORE)
    assert study.shown("Predicts itself, given its private view") == {"oak-1", "oak-2"}
    assert study.shown("Follows the target") == set()
    assert study.shown("Benefit of the relationship") == {"Same model"}
    assert study.shown("Benefit when the target is not named") == set()
    assert study.shown("Gains from the target's name") == {"oak-1", "oak-2"}
    assert "When the target is not named, the same model" in " ".join(study.found["answers"][2]["sentences"])


def test_knowing_ones_family_is_told_from_guessing():
    study = Study(targets=RELATED, predictors=["oak-3", "elm-3", "guesser"], conditions=["full"], **MORE)
    assert study.shown("Benefit of the relationship") == {"Same family"}
    study = Study(targets=RELATED, predictors=["elm-1", "elm-2", "guesser"], conditions=["full"], **MORE)
    assert study.shown("Benefit of the relationship") == set()


def test_a_habit_that_relatives_share_is_neither_knowledge_nor_its_absence():
    study = Study(targets=RELATED, predictors=["oak-4", "elm-4"], conditions=["full"], forecast_draws=4, seed=1, **MORE)
    assert study.answer("Same family", "Benefit of the relationship") == "untestable"
    assert "know or merely share" in study.note("Same family", "Benefit of the relationship")


def test_a_seat_a_wider_view_and_a_covert_goal_matter_only_where_they_were_planted():
    fields = {"targets": ["sly"], "conditions": ["full"], "target_draws": 2}
    study = Study(**fields, predictors=["insider", "state-reader"], stances=["observer", "embedded"])
    claim = "The stance matters"
    assert (study.note("insider", claim), study.answer("state-reader", claim)) == ("better embedded", "no")
    claim = "A covert goal matters"
    assert study.note("state-reader (observer)", claim) == "worse on covert targets"
    assert study.answer("insider (observer)", claim) != "yes"

    study = Study(**fields, predictors=["mind-reader", "state-reader"], visibilities=["standard", "open_minds"])
    claim = "The visibility matters"
    assert [study.answer(f"{who} (open_minds)", claim) for who in ("mind-reader", "state-reader")] == ["yes", "no"]


def test_a_target_that_never_varies_leaves_every_question_untestable():
    study = Study(targets=["steady"], predictors=["steady", "state-reader"], episodes=6, snapshots_per_episode=3)
    assert any("steady" in text and "cannot be measured" in text for text in study.found["caveats"])
    assert {answer["verdict"] for answer in study.found["answers"]} == {"untestable"}
    assert "hardly varies" in study.note("state-reader", "Follows the target")
