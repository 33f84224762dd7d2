"""What a change replaced: the earlier content of each file that differs, in nested repositories too.

Whatever cannot be compared is reported, and never taken for unchanged or empty.
"""

import hashlib
import os
import re
import stat
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ethogram_core import EthogramError
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.source.checkout import SUBMODULE_MODE, Checkout, hook_index_file, is_mid_merge, read_checkout
from ethogram_handbook.source.commits import blobs_of, read_blobs
from ethogram_handbook.source.exports import is_export
from ethogram_handbook.source.git import commit_of, compare_with_working_tree, git, git_text, head_of, why_git_fails
from ethogram_handbook.source.listing import is_listed
from ethogram_handbook.source.paths import is_unreadable, role_of

MOST_FILES = 2000
_LARGEST_COMPARED = 20_000_000
_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--relative")
_RANGE = re.compile(r"(?P<only>.+)\^!|(?P<start>.*?)\.{2,3}(?P<end>.*)")
_OUR_SIDES = (b"<<<<<<< HEAD", b"<<<<<<< ours", b"<<<<<<< Updated upstream")


@dataclass(frozen=True)
class Unchecked:
    path: str
    reason: str
    is_code: bool = True
    """Unread code leaves the check incomplete. Unread data is only reported."""


@dataclass
class Difference:
    before: dict[str, bytes] = field(default_factory=dict)
    """What each changed file held. A new file held nothing."""
    unchecked: list[Unchecked] = field(default_factory=list)
    start: str | None = None
    """The commit that the change is measured from."""
    blobs: dict[str, str] | None = None
    """The object id of every file after the change, when those are staged or committed, and not the working tree's."""
    submodules: list[str] = field(default_factory=list)


class ConflictError(EthogramError):
    """The files are in the middle of a merge, so nothing can be said of them yet."""


def difference(root: Path, base: str | None = None, *, staged: bool = False) -> Difference:
    """The change since HEAD, or since this branch left `base`, in the working tree or only as far as it is staged.

    A `base` that is a range, as `A..B` or `COMMIT^!`, names both ends.
    """
    if base and (ends := _RANGE.fullmatch(base)):
        return _between(root, ends["only"] and f"{ends['only']}^", ends["only"] or ends["end"] or "HEAD", ends["start"])
    index_file = hook_index_file(root) if staged else None
    checkout = read_checkout(root, index_file)
    _refuse(checkout.unmerged, "git has an unresolved conflict in")
    found = Difference(start=_start(root, base, head_of(root)))
    if found.start is None:
        return found
    if staged:
        _add_staged(root, checkout, found, index_file)
    else:
        _add_working_tree(root, "", checkout, found.start, found)
    return found


def refuse_conflicts(root: Path) -> None:
    """Raise if a file is unmerged, or has gained conflict markers. Without git there is nothing to go by."""
    try:
        difference(root)
    except ConflictError:
        raise
    except EthogramError:
        return


def _refuse(paths: list[str], trouble: str) -> None:
    paths = sorted(set(filter(is_listed, paths)))
    if paths:
        names = ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if paths[5:] else "")
        raise ConflictError(f"{trouble} {names}. Resolve the conflict and `git add` the result, then try again.")


def _between(root: Path, parent: str | None, last: str, base: str | None) -> Difference:
    """What some commits changed: since they left `base`, or else since the `parent` of the only one."""
    if trouble := why_git_fails(root):
        raise EthogramError(trouble)
    end = commit_of(root, last)
    if end is None:
        raise EthogramError(
            f"{last[:200]!r} is not a commit here. Give a branch, tag or hash, and fetch it if need be."
        )
    is_first = parent and "\nparent " not in git_text(root, "cat-file", "commit", end).partition("\n\n")[0]
    found = Difference(start=None if is_first else _start(root, parent or base or "HEAD", end))
    old, found.blobs = blobs_of(root, found.start) if found.start else {}, blobs_of(root, end)
    changed = {path: old.get(path, "") for path in old | found.blobs if old.get(path) != found.blobs.get(path)}
    _add_contents(root, "", changed, found.start or end, found)
    raw = git_text(root, "diff-tree", "-r", *_RAW, found.start, end, "--").split("\0") if found.start else []
    moved = (path for details, path in zip(raw[::2], raw[1::2], strict=False) if SUBMODULE_MODE in details[:14])
    found.unchecked += (Unchecked(path, "the submodule moved: check it with a range of its own") for path in moved)
    return found


def _start(root: Path, base: str | None, head: str | None) -> str | None:
    if not base:
        return head
    start = commit_of(root, base)
    if start and head and (fork := git_text(root, "merge-base", start, head)):
        return fork
    is_shallow = git_text(root, "rev-parse", "--is-shallow-repository") == "true"
    if start is None:
        remedy = "Give a branch, tag or hash, and fetch it if need be."
        raise EthogramError(f"{base[:200]!r} is not a commit here. {_deepen(base) if is_shallow else remedy}")
    # A shallow clone hides a commit's parents, but the commit still names them.
    if (
        is_shallow
        and f"\nparent {start}\n" not in git_text(root, "cat-file", "commit", head or "HEAD").partition("\n\n")[0]
    ):
        raise EthogramError(f"The commit where this branch left {base[:200]} is not here. {_deepen(base)}")
    return start


def _deepen(base: str) -> str:
    if base.startswith("HEAD") or not re.fullmatch(r"\w[\w./-]{0,200}", base) or re.fullmatch(r"[0-9a-f]{7,64}", base):
        return "This clone is shallow: run `git fetch --unshallow`."
    branch = base.removeprefix("origin/")
    return (
        f"This clone is shallow: run `git fetch --unshallow origin +{branch}:refs/remotes/origin/{branch}`, "
        f"and give the base as origin/{branch}."
    )


def _is_read(path: str) -> bool:
    return not is_unreadable(path) and is_listed(path)


def _add_working_tree(root: Path, prefix: str, checkout: Checkout, start: str, found: Difference) -> None:
    folder = root / prefix
    earlier = _earlier_ids(folder, start, compare_with_working_tree(folder, start, _RAW))
    changed, marked, absent = {}, {}, set(checkout.absent)
    for path, id_ in (dict.fromkeys(checkout.untracked, "") | earlier).items():
        if _is_read(path) and path not in absent:
            data = _working_file(folder / path)
            if not _is_blob(data, id_):  # git also names the files that were only touched
                changed[path] = id_
                marked[path] = _count_markers(data)
    _add_contents(folder, prefix, changed, start, found)
    _refuse_markers(folder, prefix, marked, found)
    found.unchecked += _left_out(prefix, checkout.absent)
    recorded = _recorded_commits(folder, start, list(checkout.submodules))
    for path in filter(is_listed, [*checkout.submodules, *checkout.clones]):
        has_moved = recorded.get(path) != checkout.submodules.get(path)
        if trouble := _why_unreadable(folder / path, recorded.get(path)):
            is_there = os.path.lexists(folder / path / ".git")
            found.unchecked.append(Unchecked(prefix + path, trouble, is_code=has_moved or is_there))
        elif inner_start := recorded.get(path) or head_of(folder / path):
            inner = read_checkout(folder / path)
            _refuse([f"{prefix}{path}/{name}" for name in inner.unmerged], "git has an unresolved conflict in")
            _add_working_tree(root, f"{prefix}{path}/", inner, inner_start, found)


def _add_staged(root: Path, checkout: Checkout, found: Difference, index_file: Path | None) -> None:
    assert found.start is not None
    raw = git(
        root, "diff-index", "--cached", "--ignore-submodules=all", *_RAW, found.start, "--", index_file=index_file
    )
    changed = {path: id_ for path, id_ in _earlier_ids(root, found.start, raw).items() if _is_read(path)}
    _add_contents(root, "", changed, found.start, found)
    blobs = {path: id_ for path, id_ in checkout.staged.items() if _is_read(path)}
    contents = read_blobs(root, {blobs[path] for path in changed if path in blobs})
    _refuse_markers(root, "", {path: _count_markers(contents.get(blobs.get(path, ""))) for path in changed}, found)
    recorded = _recorded_commits(root, found.start, list(checkout.submodules))
    for path, commit in checkout.submodules.items():
        earlier = recorded.get(path, commit)
        if trouble := _why_unreadable(root / path, commit) or _why_unreadable(root / path, earlier):
            found.unchecked.append(Unchecked(path, trouble, is_code=earlier != commit))
            continue
        old, new = blobs_of(root / path, earlier), blobs_of(root / path, commit)
        moved = {name: old.get(name, "") for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
        _add_contents(root / path, f"{path}/", moved, earlier, found)
        blobs |= {f"{path}/{name}": id_ for name, id_ in new.items()}
        found.submodules.append(path)
    if not _is_all_staged(root, checkout, found.start, changed):
        found.blobs = blobs


def _is_all_staged(root: Path, checkout: Checkout, start: str, staged: dict[str, str]) -> bool:
    """Whether the working tree holds just what is staged, so that its index can answer."""
    if checkout.absent or checkout.submodules or checkout.clones or any(map(_is_read, checkout.untracked)):
        return False
    suspects = {*staged, *_earlier_ids(root, start, compare_with_working_tree(root, start, _RAW))}
    return all(
        _is_blob(_working_file(root / path), checkout.staged.get(path, "")) for path in filter(_is_read, suspects)
    )


def _earlier_ids(folder: Path, start: str, raw: bytes | None) -> dict[str, str]:
    """From git's raw comparison, each file's object id at the start, or nothing for a new file."""
    if raw is None:
        raise EthogramError(
            f"git could not compare {folder} with {start[:12]}. In a partial clone, `git diff --stat {start[:12]}` "
            "fetches what is missing. Otherwise see what `git status` says."
        )
    fields = os.fsdecode(raw).split("\0")
    ids = {}
    for details, path in zip(fields[::2], fields[1::2], strict=False):
        old_mode, _, old_id, *_ = details.removeprefix(":").split()
        ids[path] = old_id if old_mode.startswith("100") else ""
    return ids


def _working_file(location: Path) -> bytes | None:
    """The bytes of a regular file. A very large one stands for itself by its size, as it will not be read anyway."""
    try:
        status = location.lstat()
        if not stat.S_ISREG(status.st_mode):
            return None
        return location.read_bytes() if status.st_size <= _LARGEST_COMPARED else b"%d" % status.st_size
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return b"unreadable"


def _is_blob(data: bytes | None, id_: str) -> bool:
    """Whether these bytes are that object, with either kind of line ending. No file is the same as no object."""
    if data is None or not id_:
        return data is None and not id_
    algorithm = "sha1" if len(id_) == 40 else "sha256"
    forms = (data, data.replace(b"\r\n", b"\n"))
    return any(hashlib.new(algorithm, b"blob %d\0" % len(form) + form).hexdigest() == id_ for form in forms)


def _add_contents(folder: Path, prefix: str, changed: dict[str, str], start: str, found: Difference) -> None:
    if sum(map(bool, changed.values())) > MOST_FILES:
        if not prefix:
            raise EthogramError(f"The change touches over {MOST_FILES:,} files. Give a nearer base.")
        found.unchecked.append(Unchecked(prefix.removesuffix("/"), f"over {MOST_FILES:,} of its files changed"))
        return
    contents = read_blobs(folder, set(changed.values()) - {""}) | {"": b""}
    for path, id_ in changed.items():
        if id_ in contents:
            found.before[prefix + path] = b"" if is_export(contents[id_]) and not is_code(path) else contents[id_]
        else:
            reason = f"its earlier content is not in this clone: `git diff --stat {start[:12]}` fetches it"
            found.unchecked.append(Unchecked(prefix + path, reason, is_code(path)))


def _count_markers(data: bytes | None) -> int:
    lines = data.splitlines() if data and b"\n>>>>>>> " in data else []
    return min(lines.count(b"======="), sum(line.startswith(_OUR_SIDES) for line in lines))


def _refuse_markers(folder: Path, prefix: str, counts: dict[str, int], found: Difference) -> None:
    """Tests, prompts and docs may quote markers on purpose, so there they count only during a merge."""
    gained = [path for path, count in counts.items() if count > _count_markers(found.before.get(prefix + path))]
    if gained and not is_mid_merge(folder):
        gained = [path for path in gained if is_code(path) and role_of(path) != "test"]
    _refuse([prefix + path for path in gained], "There are conflict markers in")


def _left_out(prefix: str, absent: list[str]) -> list[Unchecked]:
    """The files that a sparse checkout lacks. Several in one top folder are given as that folder."""
    paths = list(filter(_is_read, absent))
    counts = Counter(path.partition("/")[0] for path in paths)
    with_code = {path.partition("/")[0] for path in paths if is_code(path)}
    remedy = "Run `git sparse-checkout disable`, or stage the change and check with --staged"
    found = {}
    for path in paths:
        top = path.partition("/")[0]
        name, what = (path, "it") if counts[top] <= 3 else (f"{top}/", f"{counts[top]:,} files here")
        reason = f"the checkout is sparse, and leaves out {what}. {remedy}"
        found[name] = Unchecked(prefix + name, reason, top in with_code)
    return list(found.values())


def _recorded_commits(folder: Path, start: str, submodules: list[str]) -> dict[str, str]:
    """The commit that each submodule was at, at the start."""
    if not submodules:
        return {}
    listing = os.fsdecode(git(folder, "ls-tree", "-z", start, "--", *(f"./{path}" for path in submodules)) or b"")
    entries = (entry.partition("\t") for entry in listing.split("\0"))
    return {path: details.rpartition(" ")[2] for details, _, path in entries if details.startswith(SUBMODULE_MODE)}


def _why_unreadable(nested: Path, commit: str | None) -> str | None:
    if not os.path.lexists(nested / ".git"):
        return "the submodule is not checked out: run `git submodule update --init`"
    if trouble := why_git_fails(nested):
        return trouble
    if commit and commit_of(nested, commit) is None:
        return f"the submodule lacks commit {commit[:12]}: run `git fetch origin {commit}` in it"
    return None
