"""Counts the syntax that is not lowered in real projects, and lays out every function to see that it can be.

python benchmarks/unlowered.py CLONE... [--files 400] [--show]

Each clone is read at its HEAD, and may be bare. A larger project gives a seeded sample of its files.
"""

import argparse
import random
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from ethogram_handbook.languages.registry import language_of
from ethogram_handbook.model.trees import Expression, Statement, Unlowered

FAMILIES = ("python", "script", "go", "rust")
LARGEST = 500_000


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", str(clone), *arguments], capture_output=True, check=True).stdout


def nodes(held: object, statement: object = None) -> Iterator[tuple[object, object]]:
    """Every statement and expression, with the innermost statement that it is or stands in."""
    if isinstance(held, Struct):
        statement = held if isinstance(held, Statement) else statement
        yield held, statement
        held = [getattr(held, name) for name in held.__struct_fields__]
    if isinstance(held, list | tuple):
        for inner in held:
            yield from nodes(inner, statement)


def measure(clone: Path, most: int) -> tuple[dict[str, Counter[str]], Counter[str]]:
    listing = (line.split(None, 4) for line in git(clone, "ls-tree", "-rlz", "HEAD").decode().split("\0") if line)
    blobs = [(path, blob) for _, _, blob, size, path in listing if size.isdigit() and int(size) < LARGEST]
    blobs = [(path, blob) for path, blob in blobs if language_of(path).is_code and language_of(path).family in FAMILIES]
    counts, kinds = defaultdict[str, Counter[str]](Counter), Counter[str]()
    for path, blob in random.Random(0).sample(blobs, min(most, len(blobs))):
        language = language_of(path)
        facts, count = (
            language.extract(git(clone, "cat-file", "blob", blob).decode(errors="replace")),
            counts[language.family],
        )
        found = list(nodes(list(facts.code.values())))
        marked = [(node, statement) for node, statement in found if type(node) is Unlowered]
        kinds.update(f"{node.syntax} in {Path(path).suffix}" for node, _ in marked)
        count.update(
            files=1,
            unparsed=bool(facts.problem),
            expressions=sum(isinstance(node, Expression) for node, _ in found),
            statements=sum(node is statement for node, statement in found),
            operations=sum(len(facts.body(symbol).operations) for symbol in facts.code),
            markers=len(marked),
            marked=len({id(statement) for _, statement in marked}),
        )
    return counts, kinds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--files", type=int, default=400)
    parser.add_argument("--show", action="store_true", help="name the commonest syntax that is not lowered")
    args = parser.parse_args()
    for clone in args.clones:
        counts, kinds = measure(clone, args.files)
        family, count = max(counts.items(), key=lambda item: item[1]["statements"])
        print(
            f"{clone} at {git(clone, 'rev-parse', '--short', 'HEAD').decode().strip()}, {family}:"
            f" {count['files']} files ({count['unparsed']} with a syntax error), {count['operations']:,} operations;"
            f" not lowered: {count['markers']} of {count['expressions']:,} expressions,"
            f" in {count['marked']} of {count['statements']:,} statements ({count['marked'] / count['statements']:.2%})"
        )
        if args.show:
            print("   ", dict(kinds.most_common(8)))


if __name__ == "__main__":
    main()
