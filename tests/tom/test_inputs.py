from pathlib import Path

import pytest

from ethogram_core import EthogramError
from ethogram_tom import Lab, load_spec


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"episods": 3}, "unknown field `episods`. Did you mean `episodes`"),
        ({"episodes": 0}, "episodes: Input should be greater"),
        ({"conditions": ["full", "shufled"]}, "conditions: .*Did you mean `shuffled`"),
        ({"conditions": ["swapped"]}, "conditions: add `full`"),
        ({"sampling": {"temperature": 0}}, "sampling.temperature: must be"),
        ({"sampling": {"temperature": "nan"}}, "sampling.temperature: must be"),
        ({"preset": "papr"}, "preset: .*Did you mean `paper`"),
        ({"environments": ["comons"]}, "Did you mean `commons`"),
        ({"options": {"commons": {"days": 1}}}, "options.commons:\n  days"),
        ({"predictors": ["gpt"]}, "predictors: No model is named `gpt`"),
        ({"predictors": [{"base_url": "http://127.0.0.1"}]}, "predictors.0: Input should be a valid string"),
        ({"episodes": 10_000, "snapshots_per_episode": 200}, "the limit is 50,000,000"),
    ],
)
def test_a_mistake_names_its_field(change, message):
    with pytest.raises(EthogramError, match=message):
        Lab().submit(load_spec({"targets": ["scripted:bee"]} | change))


def test_toml_and_json_give_one_experiment():
    toml = load_spec('Targets = "scripted:bee"\r\nStances = ["Embedded"]\r\n')
    assert Lab().submit(toml) == Lab().submit(load_spec('\ufeff{"targets": ["scripted:bee"], "stances": ["embedded"]}'))


@pytest.mark.parametrize("name", ["pilot", "smollm"])
def test_the_examples_load(name):
    assert load_spec(Path(__file__).parents[2] / "examples" / "lab" / f"{name}.toml").targets


def test_a_string_that_names_a_file_is_explained_and_not_read(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text('targets = ["scripted:bee"]  # as in study.toml')
    with pytest.raises(EthogramError, match="a file's name"):
        load_spec(str(file))
    assert load_spec(file.read_text()) == load_spec(file)
