import shutil

import pytest

from ethogram_core import SEAL, Edit, EthogramError, check_folder, check_outputs, output_folder, write_outputs


def page(text):
    return f"<!-- {SEAL} -->\n{text}\n".encode()


def export(folder, files, **options):
    with output_folder(folder, **options) as drafts:
        for name, text in files.items():
            (drafts / name).parent.mkdir(exist_ok=True)
            (drafts / name).write_bytes(text)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_unedited_output_is_replaced_even_after_git_converted_its_line_endings(tmp_path):
    file = tmp_path / "a.md"
    write_outputs({file: page("one")})
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    check_outputs([file])
    write_outputs({file: page("two")})
    assert file.read_bytes().endswith(b"two\n")


@pytest.mark.parametrize("change", [lambda old: old + b"my note\n", lambda old: b"mine\n"], ids=["edited", "foreign"])
def test_one_file_of_the_users_refuses_the_whole_set(tmp_path, change):
    first, second = tmp_path / "a.md", tmp_path / "b.md"
    write_outputs({first: page("one"), second: page("one")})
    second.write_bytes(change(second.read_bytes()))
    before = contents(tmp_path)
    with pytest.raises(EthogramError, match=r"b\.md is not an unedited output .* nothing was written\. Move it"):
        write_outputs({first: page("two"), second: page("two")})
    assert contents(tmp_path) == before
    write_outputs({first: page("two"), second: page("two")}, overwrite=True)
    assert second.read_bytes().endswith(b"two\n")


def test_an_edit_is_refused_if_the_file_changed_since_it_was_read(tmp_path):
    file = tmp_path / "settings.json"
    write_outputs({file: Edit(None, b"1")})
    with pytest.raises(EthogramError, match="changed while"):
        write_outputs({file: Edit(b"0", b"2")})
    assert file.read_bytes() == b"1"
    write_outputs({file: Edit(b"1", None)})
    assert not file.exists()


def test_a_failure_names_the_file(tmp_path):
    (tmp_path / "file").write_text("x")
    with pytest.raises(EthogramError, match=r"Cannot write .*a\.md: "):
        write_outputs({tmp_path / "file" / "a.md": page("one")})
    with pytest.raises(EthogramError, match="not an ordinary file"):
        write_outputs({tmp_path: page("one")}, overwrite=True)


def test_a_copied_folder_is_replaced_and_only_its_unedited_leftovers_go(tmp_path):
    export(tmp_path / "a", {"x.csv": b"1", "figures/old.pdf": b"2", "figures/touched.pdf": b"3"})
    clone = shutil.copytree(tmp_path / "a", tmp_path / "clone")
    (clone / "figures/touched.pdf").write_bytes(b"retouched")
    (clone / "notes.txt").write_bytes(b"mine")
    export(clone, {"x.csv": b"4"})
    left = contents(clone)
    del left[".ethogram-outputs"]
    assert left == {"x.csv": b"4", "figures/touched.pdf": b"retouched", "notes.txt": b"mine"}


def test_a_folder_with_an_edited_or_foreign_file_is_left_exactly_as_it_was(tmp_path):
    export(tmp_path, {"a.csv": b"1", "paper.tex": b"draft"})
    check_folder(tmp_path, ["a.csv", "paper.tex", "scores.csv"])
    (tmp_path / "paper.tex").write_bytes(b"my paper")
    (tmp_path / "scores.csv").write_bytes(b"my scores")
    before = contents(tmp_path)
    with pytest.raises(EthogramError, match=r"paper\.tex, .*scores\.csv are not"):
        export(tmp_path, {"a.csv": b"2", "paper.tex": b"new", "scores.csv": b"3"})
    with pytest.raises(EthogramError, match=r"paper\.tex is not"):
        check_folder(tmp_path, ["a.csv", "paper.tex"])
    assert contents(tmp_path) == before


def test_a_ledger_cannot_reach_outside_its_folder(tmp_path):
    folder, outside = tmp_path / "out", tmp_path / "a.csv"
    export(folder, {"a.csv": b"1"})
    outside.write_bytes(b"1")
    ledger = folder / ".ethogram-outputs"
    ledger.write_text(ledger.read_text().replace("a.csv", "../a.csv"))
    export(folder, {"b.csv": b"2"})
    assert outside.exists()
