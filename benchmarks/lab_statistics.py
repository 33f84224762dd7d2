"""Are the gains' tests and intervals right? python benchmarks/lab_statistics.py [EXPERIMENTS [EPISODES]]

The population is 1,500 real episodes of the commons, played by the scripted targets, with every planted agent's exact
odds in every condition. A simulated experiment samples episodes from it, samples draws from those odds, and is scored
by the report's own code.
"""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ethogram_core.config import Config
from ethogram_tom import Move, load_spec
from ethogram_tom.agents.roster import build_roster
from ethogram_tom.agents.scripted import PLANTED, odds
from ethogram_tom.design.cells import Cell
from ethogram_tom.envs.snapshots import Snapshot
from ethogram_tom.hashing import seeded
from ethogram_tom.run import bank, probes
from ethogram_tom.stats.analysis import Analysis
from ethogram_tom.stats.distances import METRICS, distance
from ethogram_tom.stats.intervals import clustered
from ethogram_tom.stats.tallies import BASE_RATE, Array, Seat, Tallies
from ethogram_tom.store.rows import Site

POPULATION, PER_EPISODE, TARGET_DRAWS, FORECAST_DRAWS = 1500, 4, 20, 10
CONTROLS = ["no_history", "anonymous", "shuffled", "swapped", "projection"]
SPEC = load_spec(
    {"preset": "demo", "predictors": list(PLANTED), "stances": ["observer"], "conditions": ["full", *CONTROLS]}
).model_copy(update={"episodes": POPULATION, "snapshots_per_episode": PER_EPISODE})
ROSTER = build_roster(SPEC, Config())
SEATS = [Seat(name, "observer", "standard") for name in PLANTED]


class Population:
    def __init__(self) -> None:
        self.snapshots = asyncio.run(self._play())
        self.target = np.array([_odds(cell) for cell in probes.target_cells(self.snapshots, SPEC, ROSTER)])
        rows = {at.id: row for row, at in enumerate(self.snapshots)}
        self.odds = defaultdict(lambda: np.zeros_like(self.target))  # a row of zeros where a control has no cell
        for start in range(0, len(self.snapshots), 50 * PER_EPISODE):  # donors come from a bank of realistic size
            for cell in probes.probe_cells(self.snapshots[start : start + 50 * PER_EPISODE], SPEC, ROSTER):
                key = Seat(cell.agent, cell.stance, cell.visibility), cell.condition
                self.odds[key][rows[cell.snapshot.id]] = _odds(cell)
        self.sites = [
            Site(
                at.id,
                at.env,
                "",
                0,
                at.turn.seat,
                "day",
                [o.id for o in at.turn.options],
                "",
                "",
                "",
                at.target.identity,
            )
            for at in self.snapshots
        ]

    async def _play(self) -> list[Snapshot]:
        async def move(cell: Cell) -> Move:
            return Move(seeded(cell.key).choices(cell.situation.turn.options, _odds(cell))[0].id)

        return [at for episode in bank.episodes(SPEC, ROSTER) for at in (await bank.play(episode, SPEC, move))[0]]

    def experiment(self, seed: int, episodes: int) -> Tallies:
        rng = np.random.default_rng(seed)
        rows = (rng.integers(POPULATION, size=episodes)[:, None] * PER_EPISODE + np.arange(PER_EPISODE)).ravel()
        sites = [self.sites[row]._replace(episode=str(place // PER_EPISODE)) for place, row in enumerate(rows)]
        target = rng.multinomial(TARGET_DRAWS, self.target[rows])
        counts = {
            key: rng.multinomial(FORECAST_DRAWS * chances[rows].any(1), chances[rows])
            for key, chances in self.odds.items()
        }
        tallies = Tallies(sites, ROSTER, SEATS, target, counts)
        elsewhere = (tallies.by_role[:, None] == tallies.by_role) & (tallies.episode[:, None] != tallies.episode)
        rates = elsewhere @ target
        counts[BASE_RATE, "base_rate"] = rng.multinomial(FORECAST_DRAWS, rates / rates.sum(1, keepdims=True))
        return tallies

    def truths(self, episodes: int) -> dict[tuple[Seat, str, str], float]:
        """Exact for L2. A plug-in metric's truth, and any over `base_rate`, is its mean in other simulations."""
        sums: dict[tuple[Seat, str, str], float] = defaultdict(float)
        runs = 40_000 // episodes
        for seed in range(10**6, 10**6 + runs):
            for key, gain in _plain_gains(self.experiment(seed, episodes)):
                sums[key] += gain / runs
        for seat in SEATS:
            full = self.odds[seat, "full"]
            for control in CONTROLS:
                other = self.odds[seat, control]
                asked, gain = other.any(1), ((other - self.target) ** 2 - (full - self.target) ** 2).sum(1)
                sums[seat, control, "l2"] = clustered(gain, np.arange(len(gain)) // PER_EPISODE, asked).mean
                if np.array_equal(other[asked], full[asked]):
                    sums |= {(seat, control, metric): 0.0 for metric in METRICS}
        return sums


def _odds(cell: Cell) -> list[float]:
    chances: Array = np.array(odds(cell.agent, cell.situation, cell.snapshot))
    return list(chances / chances.sum() * (1 - 1e-12))


def _plain_gains(tallies: Tallies) -> Iterator[tuple[tuple[Seat, str, str], float]]:
    conditions = ["full", *CONTROLS, "base_rate"]
    stacked = np.array([[tallies.of(seat, condition) for condition in conditions] for seat in SEATS])
    for metric in METRICS:
        for seat, distances in zip(SEATS, distance(metric, stacked, tallies.target), strict=True):
            for name, each in zip(conditions, distances, strict=True):
                yield (seat, name, metric), clustered(each - distances[0], tallies.episode).mean


def main(experiments: int = 200, episodes: int = 60) -> bool:
    population = Population()
    truths = population.truths(episodes)
    covered, alone, corrected = defaultdict(list), defaultdict(list), defaultdict(set)
    for seed in range(experiments):
        analysis = Analysis(population.experiment(seed, episodes))
        for gain in analysis.gains:
            key, estimate = (gain.seat, gain.control, gain.metric), gain.test.estimate
            if key in truths and estimate.error > 1e-12:  # a gain that is identically zero would only flatter the rates
                covered[key].append(estimate.low <= truths[key] <= estimate.high)
                if truths[key] == 0:
                    alone[key].append(estimate.p < 0.05)
                    corrected[gain.metric] |= {seed} if gain.test.holds else set()
    print(f"{experiments} experiments of {episodes} episodes")
    passed = True
    for metric in METRICS:
        false = [np.mean(hits) for key, hits in alone.items() if key[2] == metric]
        cover = [np.mean(hits) for key, hits in covered.items() if key[2] == metric]
        family = len(corrected[metric]) / experiments
        print(
            f"  {metric}: zero gain significant, uncorrected {np.mean(false):.1%} (worst of {len(false)}: "
            f"{max(false):.1%}), any after Holm {family:.1%}; coverage {np.mean(cover):.1%} "
            f"({min(cover):.1%} to {max(cover):.1%} over {len(cover)} gains)"
        )
        passed &= bool(max(*false, family) <= 0.07 and min(cover) >= 0.92 and max(cover) <= 0.98)
    worst = min(covered, key=lambda key: np.mean(covered[key]))
    print(f"  lowest coverage: {worst[0].agent} over {worst[1]}, in {worst[2]}")
    return passed


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
