"""Writing whole or not at all, and going on after a kill."""

import errno
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import save

from hf_disrpt.storage import files
from hf_disrpt.storage.files import draft_folder, read_record, scratch_in, write_text
from hf_disrpt.storage.resuming import appending, check_settings, whole_lines


def test_what_a_killed_run_left_is_tidied_and_a_living_runs_draft_is_not(tmp_path):
    with scratch_in(tmp_path) as living:
        save(tmp_path / ".hf-disrpt-killed/work/a.txt", "half")
        os.utime(save(tmp_path / ".hf-disrpt-old/a.txt", "half").parent, (0, 0))
        files._remove_abandoned.cache_clear()  # as in a new process
        write_text(["whole"], tmp_path / "a.txt")
        assert set(tmp_path.iterdir()) == {tmp_path / "a.txt", living.parent}
    assert list(tmp_path.iterdir()) == [tmp_path / "a.txt"]


def test_a_read_only_file_is_kept(tmp_path):
    path = save(tmp_path / "a.txt", "old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        write_text(["new"], path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("exists", [False, True])
def test_a_folder_gets_all_its_files_or_none(tmp_path, exists):
    folder = tmp_path / "model"
    before = {save(folder / "a", "old"), save(folder / "mine", "kept")} if exists else set()
    with pytest.raises(OSError, match="model'") as caught, draft_folder(folder) as draft:
        save(draft / "a", "new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert caught.value.filename == str(folder)
    assert set(tmp_path.rglob("*")) - {folder} == before and folder.exists() == exists
    with draft_folder(folder) as draft:
        save(draft / "a", "new"), save(draft / "b/c", "new")
    assert {path.read_text() for path in (folder / "a", folder / "b/c")} == {"new"}
    assert (folder / "mine").exists() == exists


@pytest.mark.parametrize(
    ("text", "message"), [('{"vers', "damaged"), ("[]", "damaged"), ('{"version": 2}', "newer")]
)
def test_a_bad_record_is_named(tmp_path, text, message):
    with pytest.raises(OSError, match=rf"a\.json is .*{message}"):
        read_record(save(tmp_path / "a.json", text), version=1)


def test_other_settings_are_refused_with_both_values(tmp_path):
    path = save(tmp_path / "run.json", '{"seed": 1}')
    check_settings({"seed": 1}, path, "")
    with pytest.raises(ValueError, match=r"another seed \(1, not 2\)\. Start again"):
        check_settings({"seed": 2}, path, "Start again.")


@given(st.integers(0, 27), st.integers(0, 9))
def test_a_log_that_was_cut_anywhere_keeps_its_whole_lines(tmp_path_factory, size, nuls):
    lines, path = [b'{"n": %d}\n' % n for n in range(3)], tmp_path_factory.mktemp("log") / "a"
    path.write_bytes(b"".join(lines)[:size] + b"\0" * nuls)
    with appending(path) as add:
        add("{}\n")
    assert list(whole_lines(path)) == [*lines[: (size + 1) // 9], b"{}\n"]


def test_a_file_that_another_program_holds_is_found_early_and_costs_no_work(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Access is denied")

    path = save(tmp_path / "a.txt", "old")
    with monkeypatch.context() as patch, pytest.raises(PermissionError, match="Close it"):
        patch.setattr(Path, "open", refuse)
        files.check_writable(path)
    monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr("time.sleep", lambda _: None)
    with pytest.raises(PermissionError, match=r"the new one is a-[\d-]+\.txt"):
        write_text(["new"], path)
    assert sorted(file.read_text() for file in tmp_path.iterdir()) == ["new", "old"]
