import os
import random
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import ethogram_core
from ethogram_core import decode, find_program, write_atomically

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_a_short_file_with_one_accented_letter_reads_as_typed(encoding):
    for letter in "éàüßñøÅç€“":
        for text in (f'name = "caf{letter}"\r\n', f"# {letter}", "x = 1\n" * 50_000 + letter):
            assert decode(text.encode(encoding)) == text


def test_only_a_files_own_declaration_names_its_encoding():
    declaring = "# coding: koi8-r\nname = '\u0416\u0443\u043a'\n"
    assert decode(declaring.encode("koi8-r"), "koi8-r") == declaring
    mentioning = "open(path, encoding='cp1252')  # café\n"
    assert decode(mentioning.encode(), "utf-8") == decode(mentioning.encode()) == mentioning


def test_any_bytes_give_text_that_can_be_stored(caplog):
    chance = random.Random(0)
    for mark in (b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\xff\xfe\0\0", b"\0"):
        for size in range(40):
            text = decode(mark + chance.randbytes(size))
            assert text.encode().decode() == text
    assert (decode(b""), decode(b"\xef\xbb\xbf"), caplog.records) == ("", "", [])


def program_in(folder):
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / ("tool.exe" if sys.platform == "win32" else "tool")
    program.touch(0o755)
    return str(program)


def test_a_program_is_never_taken_from_the_current_folder_or_the_project(tmp_path, monkeypatch):
    here, project, system = tmp_path / "here", tmp_path / "project", tmp_path / "system"
    for folder in (here, here / "bin", project, project / "bin"):
        program_in(folder)
    monkeypatch.chdir(here)
    entries = ["", ".", "bin", str(here), str(project), str(project / "bin"), str(system)]
    monkeypatch.setenv("PATH", os.pathsep.join(entries))
    assert find_program("tool", project) is None
    installed = program_in(system)
    assert find_program("tool", project) == installed


def test_programs_below_the_home_folder_stay_usable_when_it_is_the_project(tmp_path, monkeypatch):
    installed = program_in(tmp_path / ".local" / "bin")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(installed).parent))
    assert find_program("tool", tmp_path) == installed


def test_windows_programs_are_found_by_their_endings(tmp_path, monkeypatch):
    (tmp_path / "tool.cmd").touch(0o755)
    monkeypatch.setenv("PATH", f'"{tmp_path}"')
    monkeypatch.setenv("PATHEXT", ".EXE;.CMD")
    monkeypatch.setattr(sys, "platform", "win32")
    assert find_program("tool") == find_program("tool.cmd") == str(tmp_path / "tool.cmd")


def test_a_draft_is_made_beside_its_target_with_ordinary_access(tmp_path, monkeypatch):
    moves, move = [], os.replace
    monkeypatch.setattr(os, "replace", lambda draft, target: moves.append(draft.parent) or move(draft, target))
    ordinary, target = tmp_path / "ordinary", tmp_path / "target"
    ordinary.touch()
    write_atomically(target, b"one")
    assert (moves, target.stat().st_mode) == ([tmp_path], ordinary.stat().st_mode)
    target.chmod(0o640)
    kept = stat.S_IMODE(target.stat().st_mode)
    write_atomically(target, b"two")
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"two", kept)
    assert sorted(tmp_path.iterdir()) == [ordinary, target]


def test_the_public_face_is_whole_and_loads_nothing_until_it_is_used():
    assert all(getattr(ethogram_core, name) for name in ethogram_core.__all__)
    script = "import sys; from ethogram_core import user_folder; print({'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
