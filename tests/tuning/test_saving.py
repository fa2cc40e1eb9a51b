"""The write routine of `luck fmt` and `luck tune --write`."""

import codecs
import errno
import os

import pytest
from click.testing import CliRunner

from luck_ls.cli.commands import fmt
from luck_ls.syntax.source_writer import write_source
from luck_ls.typecheck.loader import read_source
from tests.cli.command_runner import get_output

ORIGINAL = codecs.BOM_UTF8 + b"fun coin b   =   case b of | 9 % True -> True | False -> True end\r\n"


@pytest.fixture(params=["one link", "two links"])
def path(request, tmp_path):
    path = tmp_path / "coin.luck"
    path.write_bytes(ORIGINAL)
    if request.param == "two links":
        (tmp_path / "link.luck").hardlink_to(path)
    return path


def read_directory(path):
    return {each.name: each.read_bytes() for each in path.parent.iterdir()}


@pytest.mark.parametrize("command", [["fmt"], ["tune", "--feature", "b", "--uniform", "--write"]])
def test_links_and_metadata_are_preserved(path, command):
    if not hasattr(os, "setxattr"):
        pytest.skip("Python has no extended attributes on this platform")
    try:
        os.setxattr(path, "user.origin", b"test")
    except OSError:
        pytest.skip("the file system has no extended attributes")
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    path.chmod(0o640)
    before, names = path.stat(), read_directory(path).keys()
    get_output(*command, path)
    after = path.stat()
    assert path.read_bytes() != ORIGINAL
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    assert read_directory(path) == dict.fromkeys(names, path.read_bytes())
    for field in "st_uid", "st_gid", "st_mode", "st_nlink":
        assert getattr(after, field) == getattr(before, field)
    assert os.getxattr(path, "user.origin") == b"test"


def test_an_owner_that_cannot_be_copied_keeps_the_inode(path, monkeypatch):
    def raise_permission_error(*arguments):
        raise PermissionError

    monkeypatch.setattr(os, "chown", raise_permission_error, raising=False)
    inode = path.stat().st_ino
    write_source(read_source(path), "short")
    assert (path.stat().st_ino, path.read_bytes()) == (inode, codecs.BOM_UTF8 + b"short")


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
@pytest.mark.parametrize("text", ["short", "long " * 100])
def test_a_failed_write_leaves_the_original(path, monkeypatch, error, text):
    real_fsync = os.fsync

    def fail_on_new_text(descriptor):
        if os.fstat(descriptor).st_size != len(ORIGINAL):
            raise error
        real_fsync(descriptor)

    before = read_directory(path)
    monkeypatch.setattr(os, "fsync", fail_on_new_text)
    with pytest.raises(type(error)):
        write_source(read_source(path), text)
    assert read_directory(path) == before


def test_a_failed_rollback_keeps_the_backup(tmp_path, monkeypatch):
    path = tmp_path / "coin.luck"
    path.write_bytes(ORIGINAL)
    (tmp_path / "link.luck").hardlink_to(path)

    def fail_on_target(descriptor):
        if os.path.samestat(os.fstat(descriptor), path.stat()):
            raise OSError(errno.EIO, "I/O error")

    monkeypatch.setattr(os, "fsync", fail_on_target)
    with pytest.raises(OSError, match="the original text is in"):
        write_source(read_source(path), "short")
    assert [backup.read_bytes() for backup in tmp_path.glob(".luck-*.orig")] == [ORIGINAL]


def test_fmt_keeps_an_edit_saved_while_it_runs(path, monkeypatch):
    real_fsync = os.fsync

    def save_edit(descriptor):
        path.write_bytes(b"fun edited = True")
        real_fsync(descriptor)

    monkeypatch.setattr(os, "fsync", save_edit)
    result = CliRunner().invoke(fmt.command, [str(path)])
    assert result.exit_code == 1
    assert "it has changed since it was read" in result.output
    assert set(read_directory(path).values()) == {b"fun edited = True"}
