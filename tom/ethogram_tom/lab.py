"""The lab over one store. The tools and the command line are thin skins on this."""

import asyncio
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from ethogram_core import EthogramError
from ethogram_core.config import Config, load_config
from ethogram_core.providers import Budget, CapReached, Model
from ethogram_tom.agents.certificate import Certificate
from ethogram_tom.agents.roster import settings_key
from ethogram_tom.agents.samplers import Cancelled
from ethogram_tom.design.conditions import CONTROLS
from ethogram_tom.design.conformance import Checked, check_environments
from ethogram_tom.design.spec import BANK_FILE, Sampling, Spec, load_spec
from ethogram_tom.envs import IMPORTED
from ethogram_tom.extras import require
from ethogram_tom.onboarding.gate import certify
from ethogram_tom.report import inspection, summaries
from ethogram_tom.report.folder import check_report_folder, latest_report, next_report
from ethogram_tom.run import bank, imports, runner
from ethogram_tom.run.enrolment import Enrolment, enrolment, require_runnable, what_changed
from ethogram_tom.run.means import called, cap_for, check_means
from ethogram_tom.store import Experiment, Store, default_path
from ethogram_tom.store.looks import plan_of
from ethogram_tom.store.salvage import salvage
from ethogram_tom.store.schema import damaged, is_damage
from ethogram_tom.versions import PROTOCOL

if TYPE_CHECKING:
    from ethogram_tom.report.results import Results

LIVE = ("starting", "queued", "running")
_LARGEST_PAGE = 2_000_000  # bytes
_START_SECONDS = 30  # how long a launched run may take to pick up its lock


class Lab:
    """Every method opens the store anew, so one `Lab` serves any number of threads and processes."""

    def __init__(self, store: Path | str | None = None, progress: Callable[[str], None] = lambda _: None) -> None:
        """`progress` is told how far the reading of logs has come."""
        self._progress = progress
        self.path = Path(store).expanduser().resolve() if store else default_path()

    def describe(self, offset: int = 0) -> dict[str, Any]:
        """What can be run, and what has been."""
        with self._open() as store:
            runs = [self._status(store.experiment(id)) for id in store.experiment_ids()]
            return summaries.catalogue(store, load_config(), runs, offset)

    def certificate(self, model: str, sampling: Sampling) -> Certificate | None:
        """The stored certificate for these settings, or for default sampling if the model takes no temperature."""
        settings = load_config().model(model)
        with self._open() as store:
            default = store.certificate(settings_key(settings, sampling.model_copy(update={"temperature": "default"})))
            exact = store.certificate(settings_key(settings, sampling))
        return exact or (default if default and default.fixed_sampling else None)

    def onboard(self, model: str, sampling: Sampling, max_spend_usd: float | None = None) -> Certificate:
        """Put a model through the gate, and store the certificate whatever it says."""
        config = load_config()
        cap = cap_for(config, [model], max_spend_usd)

        async def examine() -> Certificate:
            async with Model(model, config.model(model), Budget(cap)) as client:
                return await certify(client, sampling)

        with self._open() as store:
            certificate = asyncio.run(examine())
            store.add_certificate(certificate)
        return certificate

    def estimate(
        self, spec: Spec, *, pilot: str = "", gain: float = 0.05, budget_usd: float | None = None
    ) -> dict[str, Any]:
        """A dry run: the calls and cost still needed, what they can detect, and what would block a launch.

        With a budget it describes the best design within it, which it gives as `spec`. A pilot measures the
        variation that is otherwise assumed, and gives the episodes needed for an L2 `gain`.
        """
        from ethogram_tom.run.planning import Planner
        from ethogram_tom.stats.detectable import spread_in
        from ethogram_tom.stats.gains import power

        config = load_config()
        with self._open() as store:
            _, spec, roster, versions, blockers = self._enrolment(store, spec, config)
            piloted = _results(store, pilot) if pilot else None
            spread = spread_in(piloted.analysis, piloted.experiment.spec) if piloted else None
            planner = Planner(store, roster, config, spread)
            if budget_usd is None:
                estimate = planner.estimate(spec)
            else:
                estimate = planner.propose(spec, budget_usd)
                spec = load_spec(estimate["spec"])
                versions = self._enrolment(store, spec, config).versions if spec.imported else versions
            if "logs" in versions:
                estimate["logs"] = versions["logs"] | imports.advice(store, spec, roster, config)
        try:
            estimate["cap_usd"] = cap = cap_for(config, called(roster), spec.max_spend_usd)
            check_means(spec, roster, config)
            if estimate["cost_usd"] > cap:
                estimate["next"] = "It would stop at the cap. A dry run with a budget proposes a design that fits."
        except EthogramError as error:
            blockers.append(str(error))
        if short := [
            name
            for name, each in roster.items()
            if each.is_called and each.certificate and each.certificate.cut_off_late
        ]:
            estimate["warning"] = (
                f"At the gate, replies of {', '.join(short)} were cut off late in an episode. Raise max_tokens under "
                "[model_sampling.NAME] and onboard again, or the run may stop."
            )
        if piloted:
            seats = len(spec.predictors) * len(spec.stances) * len(spec.visibilities)
            estimate["power"] = power(piloted.tallies, gain, seats * len(set(CONTROLS) & set(spec.conditions)))
        return estimate | {"blockers": blockers}

    def register(self, spec: Spec) -> dict[str, Any]:
        """Fix a spec, its models and the analysis by hash. A report says whether its experiment kept to them."""
        with self._open() as store:
            enrolled = self._enrolment(store, spec, load_config())
            plan = plan_of(enrolled.spec, enrolled.roster)
            made = store.register(plan)
        return {
            "hash": made.hash,
            "registered": datetime.fromtimestamp(made.time, UTC).isoformat(timespec="seconds"),
            "plan": plan,
            "next": "Only this store knows the time. To prove it, publish the hash. Then launch the same spec.",
        }

    def submit(self, spec: Spec) -> str:
        """Pass the gate and the cap, and record the experiment for `run`. The same spec always gets the same id."""
        return self._submit(spec)

    def resubmit(self, id: str, max_spend_usd: float | None = None) -> str:
        """Make a stopped experiment ready for `run` again. Its cap covers what it has already spent.

        The id of one of its batches serves too.
        """
        with self._open() as store:
            before = store.experiment(store.batch_owner(id) or id)
        if IMPORTED in before.spec.environments and before.spec.protocol == PROTOCOL:
            raise EthogramError(
                f"{before.id} read its logs in a way that can no longer be run. It still opens and exports. To repeat "
                "it, launch its spec or its manifest.json as a new experiment."
            )
        return self._submit(before.spec.capped(max_spend_usd), before)

    def check_report_folder(self, out: Path) -> None:
        """Raise if a report would replace someone's files there. Asked before `submit`, a refusal changes no state."""
        check_report_folder(out)

    def run(self, id: str, out: Path | None = None, *, overwrite: bool = False) -> dict[str, Any]:
        """Run a submitted experiment here until it stops, write its report if it finishes, and give its status."""
        with self._open() as store, self._exclusively(store.experiment(id).id):
            require_runnable(store.experiment(id).spec)
            store.update(id, state="queued", pid=os.getpid())
            state, message = "interrupted", ""
            try:
                if out and not overwrite:
                    check_report_folder(out)
                self._work(store, store.experiment(id))
                self.export(id, out, overwrite=overwrite)
                state = "done"
            except EthogramError as error:
                stops = {Cancelled: "cancelled", CapReached: "capped"}
                state, message = stops.get(type(error), "failed"), str(error)
            except Exception as error:
                state, message = "failed", f"{type(error).__name__}: {error}"
                raise
            finally:
                store.update(id, state=state, message=message)
        return self.status(id)

    def status(self, id: str) -> dict[str, Any]:
        with self._open() as store:
            experiment = store.experiment(id)
            status = self._status(experiment)
            # The run may have ended between the reading of its state and the test of its lock.
            status = self._status(store.experiment(id)) if status["state"] == "interrupted" else status
            batches = {name: batch.id for name in experiment.roster if (batch := store.open_batch(id, name))}
            return status | ({"open_batches": batches} if batches else {})

    def wait(self, id: str, seconds: float) -> dict[str, Any]:
        """The status as soon as the run stops, or when the time is up."""
        deadline = time.monotonic() + seconds
        while (status := self.status(id))["state"] in LIVE and time.monotonic() < deadline:
            time.sleep(0.1)
        return status

    def results(self, id: str, table: str = "", offset: int = 0) -> dict[str, Any]:
        """The six answers, or one table, from the draws stored so far."""
        with self._looking(id) as store:
            return summaries.findings(_results(store, id), table, offset)

    def compare(self, first: str, second: str, offset: int = 0) -> dict[str, Any]:
        """Two experiments side by side, paired on the snapshots that they share."""
        from ethogram_tom.report.compare import compare

        with self._looking(first, second) as store:
            return compare(_results(store, first), _results(store, second), offset)

    def inspect(
        self,
        id: str,
        snapshot: str = "",
        *,
        part: str = "draws",
        predictor: str = "",
        condition: str = "",
        draw: int = 0,
        offset: int = 0,
    ) -> dict[str, Any]:
        """List the snapshots, or show one's `draws`, its `events`, or one `prompt`."""
        with self._open() as store:
            return inspection.inspect(store, store.experiment(id), snapshot, part, predictor, condition, draw, offset)

    def cancel(self, id: str) -> None:
        """Ask the run to stop. It keeps the replies that are on their way, waiting up to 30 seconds for them."""
        with self._open() as store:
            store.update(store.experiment(id).id, cancel=1)

    def export(self, id: str, out: Path | None = None, *, overwrite: bool = False, form: str = "report") -> Path:
        """Write the draws stored so far as a `report`, a `bundle` or `inspect` logs. Gives the page, or the folder."""
        if form == "report":
            from ethogram_tom.report.export import export as write
        elif form == "bundle":
            from ethogram_tom.report.bundle import write_bundle as write
        elif form == "inspect":
            require("logs", "inspect_ai")
            from ethogram_tom.report.inspect_log import write_inspect_logs as write
        else:
            raise EthogramError(f"There is no format `{form[:100]}`. Choose from: report, bundle, inspect.")
        with self._looking(id) as store:
            if not store.sites(id):
                raise EthogramError(f"{id} has no snapshots yet. Wait for its episodes, or resume it.")
            home = self.folder(id) if form == "report" else self.folder(id) / form
            folder = out or (latest_report if overwrite else next_report)(home)
            return write(store, store.experiment(id), folder, overwrite=overwrite)

    @staticmethod
    def reproduce(bundle: Path, out: Path, *, overwrite: bool = False) -> dict[str, Any]:
        """Write a bundle's report again from its bank, and say which tables came out the same."""
        from ethogram_tom.report.bundle import reproduce

        with _explaining(bundle / BANK_FILE):
            return reproduce(bundle, out, overwrite=overwrite)

    def page(self, id: str) -> str:
        """The report's page. A large one comes without its prompts and replies, which `inspect` can give."""
        from ethogram_tom.report.evidence import REPLIES_BEGIN

        path = latest_report(self.folder(id)) / "report.html"
        path = path if path.exists() else self.export(id)
        whole = path.stat().st_size <= _LARGEST_PAGE
        with path.open(encoding="utf-8") as lines:
            return "".join(takewhile(lambda line: whole or line != REPLIES_BEGIN, lines))

    def salvage(self, saved: Path) -> dict[str, int]:
        """Copy what is left of a damaged store into a new one, and count what was saved."""
        return salvage(self.path, saved)

    @staticmethod
    def check(names: Sequence[str] = (), spec: Spec | None = None, seeds: int = 5) -> Iterator[Checked]:
        """Check the named environments, or else the spec's, or else all that are installed."""
        return check_environments(names, spec, seeds)

    @staticmethod
    def monitor_report(logs: Path) -> dict[str, Any]:
        """The forecast monitor's AUROC in ControlArena logs."""
        from ethogram_tom.controlarena import monitor_report

        return monitor_report(logs)

    def folder(self, id: str) -> Path:
        """Where an experiment's report and log go by default."""
        return self.path.with_name(f"{self.path.stem}-runs") / id

    def _enrolment(self, store: Store, spec: Spec, config: Config, *, resuming: bool = False) -> Enrolment:
        if os.path.isabs(spec.bank):
            from ethogram_tom.report.bundle import opened

            with opened(Path(spec.bank)) as (lender, id):
                store.copy_in(lender.path, id)
            spec = spec.model_copy(update={"bank": id})
        return enrolment(store, spec, config, self._progress, resuming=resuming)

    def _submit(self, spec: Spec, before: Experiment | None = None) -> str:
        config = load_config()
        with self._open() as store:
            id, spec, roster, versions, blockers = self._enrolment(store, spec, config, resuming=bool(before))
            check_means(spec, roster, config)
            cap = cap_for(config, called(roster), spec.max_spend_usd)
            if blockers:
                raise EthogramError(blockers[0])
            if before and before.id != id:
                raise EthogramError(
                    f"{what_changed(before.roster, roster)} since {before.id} began. Restore that, or launch its spec "
                    "as a new experiment, which draws again only what changed."
                )
            for name in called(roster):
                Model(name, config.model(name), Budget(0))  # a missing key is refused now, and not in the background
            if not self._is_held(id):
                store.enrol(id, spec, roster, versions, cap)
        return id

    def _work(self, store: Store, experiment: Experiment) -> None:
        # Experiments that may share cells take turns, so that the second reads what the first has paid for.
        with ExitStack() as turns:
            for player in bank.players(experiment.spec, experiment.roster):
                turn = self._lock(f"bank-{experiment.spec.seed}-{player}")
                while not turn.is_locked:
                    if store.is_cancelled(experiment.id):
                        raise Cancelled("Cancelled before it began.")
                    with suppress(Timeout):
                        turns.enter_context(turn.acquire(timeout=0.5))
            store.update(experiment.id, state="running")
            asyncio.run(runner.run(store, experiment, load_config()))
        store.update(experiment.id, phase="report")

    def _status(self, experiment: Experiment) -> dict[str, Any]:
        state = experiment.state
        just_launched = state == "starting" and time.time() - experiment.launched < _START_SECONDS
        if state in LIVE and not just_launched and not self._is_held(experiment.id):
            state = "interrupted"
        return summaries.status(experiment, state, latest_report(self.folder(experiment.id)))

    def _is_held(self, id: str) -> bool:
        """The system frees a lock however its process ends, so this is right after a crash or a restart."""
        try:
            with self._lock(id).acquire(timeout=0.1, poll_interval=0.02):  # another reader may be testing it too
                return False
        except Timeout:
            return True

    @contextmanager
    def _exclusively(self, id: str) -> Iterator[None]:
        try:
            held = self._lock(id).acquire(timeout=2)
        except Timeout:
            raise EthogramError(f"{id} is already running. Follow it with its id, or cancel it first.") from None
        with held:
            yield

    def _lock(self, name: str) -> FileLock:
        return FileLock(self.folder(".locks") / name)

    @contextmanager
    def _looking(self, *ids: str) -> Iterator[Store]:
        """The store at one moment, for showing results. The look is recorded first."""
        with self._open() as store:
            for id in ids:
                store.add_look(store.experiment(id))
            with store.frozen():
                yield store

    @contextmanager
    def _open(self) -> Iterator[Store]:
        with _explaining(self.path), closing(Store(self.path)) as store:
            yield store


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, zlib.error) as error:
        if is_damage(error):
            raise damaged(path, error) from error
        raise EthogramError(f"The store {path} failed: {error}. Check the disk, then try again.") from error


def _results(store: Store, id: str) -> "Results":
    from ethogram_tom.report.results import load_results

    return load_results(store, store.experiment(id))
