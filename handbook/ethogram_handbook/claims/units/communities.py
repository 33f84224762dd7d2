"""Finds communities in a weighted graph.

Louvain's result depends on the order of its visits, and one new edge can redraw it. Merging the closest pair first
does not, so a small edit moves only the communities near it.
"""

import heapq
from collections import defaultdict

from ethogram_handbook.claims.units.affinity import Weights

_SWEEPS = 3


def communities(weights: Weights, counted: int, resolution: float, smallest: int) -> list[list[int]]:
    """Groups that each hold some of the first `counted` nodes. A higher resolution gives more of them."""
    strength = [sum(neighbours.values()) for neighbours in weights]
    threshold = resolution / (sum(strength) or 1.0)
    labels = _merge(weights, strength, threshold)
    _settle(weights, strength, threshold, labels)
    _absorb(weights, labels, counted, smallest)
    groups: dict[int, list[int]] = defaultdict(list)
    for at, label in enumerate(labels):
        groups[label].append(at)
    return [group for group in groups.values() if group[0] < counted]


def _merge(weights: Weights, strength: list[float], threshold: float) -> list[int]:
    """Join the two groups that are most tightly linked for their size, until none is linked above chance."""
    links, size = [dict(neighbours) for neighbours in weights], list(strength)
    parent = list(range(len(weights)))

    def closest(a: int) -> tuple[float, int, int]:
        tightness, b = max([(weight / size[b], b) for b, weight in links[a].items()], default=(0.0, a))
        return -tightness / (size[a] or 1.0), a, b

    # A merge never makes a group's best link tighter, so an old entry is an upper bound and is renewed when met.
    heap = [closest(a) for a in range(len(weights))]
    heapq.heapify(heap)
    while heap and -heap[0][0] > threshold:
        entry = heapq.heappop(heap)
        _, a, b = entry
        if parent[a] != a:
            continue
        if b in links[a] and -links[a][b] / size[b] / size[a] == entry[0]:
            a, b = (a, b) if len(links[a]) >= len(links[b]) else (b, a)
            parent[b] = a
            size[a] += size[b]
            for other, weight in links[b].items():
                del links[other][b]
                if other != a:
                    links[a][other] = links[other][a] = links[a].get(other, 0.0) + weight
        heapq.heappush(heap, closest(a))

    def top(at: int) -> int:
        while parent[at] != at:
            at = parent[at]
        return at

    return [top(at) for at in range(len(weights))]


def _settle(weights: Weights, strength: list[float], threshold: float, labels: list[int]) -> None:
    """Move single nodes to the neighbouring group that raises modularity most."""
    totals: dict[int, float] = defaultdict(float)
    for at, label in enumerate(labels):
        totals[label] += strength[at]
    for _ in range(_SWEEPS):
        for at, neighbours in enumerate(weights):
            pull = {labels[at]: 0.0}
            for other, weight in neighbours.items():
                pull[labels[other]] = pull.get(labels[other], 0.0) + weight
            if len(pull) > 1:
                totals[labels[at]] -= strength[at]
                cost = threshold * strength[at]
                labels[at] = max([(weight - cost * totals[label], label) for label, weight in pull.items()])[1]
                totals[labels[at]] += strength[at]


def _absorb(weights: Weights, labels: list[int], counted: int, smallest: int) -> None:
    """Fold each group that is too small to be a behaviour into the one that it is most linked to."""
    groups: dict[int, list[int]] = defaultdict(list)
    for at, label in enumerate(labels):
        groups[label].append(at)
    for label in sorted(groups, key=lambda label: (len(groups[label]), groups[label][0])):
        if sum(at < counted for at in groups[label]) >= smallest:
            continue
        pull: dict[int, float] = defaultdict(float)
        for at in groups[label]:
            for other, weight in weights[at].items():
                if labels[other] != label:
                    pull[labels[other]] += weight
        if pull:
            into = max(pull, key=pull.__getitem__)
            for at in groups[label]:
                labels[at] = into
            groups[into] += groups.pop(label)
