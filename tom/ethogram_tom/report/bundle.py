"""One experiment, whole, for a co-author or a reviewer."""

import json
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ethogram_core import EthogramError, output_folder
from ethogram_tom.design.cells import predictor_label
from ethogram_tom.design.spec import BANK_FILE
from ethogram_tom.report.export import export, write_report
from ethogram_tom.report.results import load_results
from ethogram_tom.store import Experiment, Store

_ADVICE = "Choose another folder with --out, or replace them by adding --overwrite."
_README = """\
# {id}

This folder holds one experiment of Ethogram's theory-of-mind lab. Open `report.html` for its results.

| File | Holds |
|---|---|
| `bank.sqlite` | Every snapshot, prompt and draw. All else here is made from it |
| `manifest.json` | The spec, the models and their certificates, the versions, and each table's hash |
| `*.csv` | Tidy tables of the draws, the scores and the results |
| `replies.jsonl` | Each draw, with its raw reply, order of options, wording, time and served version |
| `prompts.jsonl` | Each prompt, by the id that a reply gives |

To compute every table again and check it against these, with no key and no call to a model:

    ethogram tom reproduce . --out ../again

To add a predictor from your own config, name it in `add-predictor.toml`, onboard it, and run that spec. Only the new
predictor is called.
"""
_SPEC = 'bank = "."\npredictors = ["NAME"]  # from your config; the bundle\'s own predictors stay\n'


def write_bundle(store: Store, experiment: Experiment, folder: Path, *, overwrite: bool = False) -> Path:
    """The report is made from the bundle's own bank, so that it is what a reader will reproduce."""
    id = experiment.id
    with output_folder(folder, overwrite=overwrite, advice=_ADVICE) as drafts:
        with closing(Store(drafts / BANK_FILE)) as bank:
            bank.copy_in(store.path, id)
            bank.make_shareable(id, store.record(id))
            write_report(bank, load_results(bank, bank.experiment(id)), drafts)
            _write_texts(bank, id, drafts)
        for name, text in {"README.md": _README.format(id=id), "add-predictor.toml": _SPEC}.items():
            (drafts / name).write_text(text, encoding="utf-8", newline="\n")
    return folder


def reproduce(bundle: Path, out: Path, *, overwrite: bool = False) -> dict[str, Any]:
    """Write the report from the bundle's bank alone, and compare its tables with the bundle's own."""
    if out.resolve() == bundle.resolve():
        raise EthogramError("Give another folder than the bundle with --out, so that the two can be compared.")
    with opened(bundle) as (bank, id):
        page = export(bank, bank.experiment(id), out, overwrite=overwrite)
    names = sorted(json.loads((out / "manifest.json").read_bytes())["sha256"])
    differing = [name for name in names if _lines(out / name) != _lines(bundle / name)]
    found = {"id": id, "report": str(page), "same": [name for name in names if name not in differing]}
    advice = "They were edited, or made by other versions: compare `reported_with` in the two manifests."
    return found | ({"differing": differing, "next": advice} if differing else {})


@contextmanager
def opened(bundle: Path) -> Iterator[tuple[Store, str]]:
    """A copy of the bundle's bank, and its experiment's id. The bundle itself is never written to."""
    if not (bundle / BANK_FILE).is_file():
        raise EthogramError(f"{bundle} has no {BANK_FILE}. Give the folder that `export --format bundle` wrote.")
    with TemporaryDirectory() as scratch:
        copy = shutil.copyfile(bundle / BANK_FILE, Path(scratch, BANK_FILE))
        with closing(Store(copy)) as bank:
            if len(ids := bank.experiment_ids()) != 1:
                raise EthogramError(f"{bundle / BANK_FILE} holds {len(ids)} experiments, and a bundle's holds one.")
            yield bank, ids[0]


def _lines(path: Path) -> list[bytes] | None:
    return path.read_bytes().splitlines() if path.is_file() else None


def _write_texts(bank: Store, id: str, folder: Path) -> None:
    written: set[str] = set()
    with (
        (folder / "replies.jsonl").open("w", encoding="utf-8", newline="\n") as replies,
        (folder / "prompts.jsonl").open("w", encoding="utf-8", newline="\n") as prompts,
    ):
        for snapshot in dict.fromkeys(site.id for site in (*bank.sites(id), *bank.sites(id, "rollout"))):
            for cell in (*bank.design(id, snapshot), *bank.design(id, snapshot, watched=True)):
                if cell.prompt and cell.prompt not in written:
                    written.add(cell.prompt)
                    prompts.write(
                        json.dumps({"id": cell.prompt} | json.loads(bank.prompt_at(cell.prompt).freeze())) + "\n"
                    )
                who = predictor_label(cell.agent, cell.stance, cell.visibility)
                head = {"snapshot": snapshot, "who": who, "condition": cell.condition, "prompt": cell.prompt}
                replies.writelines(json.dumps(head | d._asdict()) + "\n" for d in bank.draws_in(cell.cell, cell.wanted))
