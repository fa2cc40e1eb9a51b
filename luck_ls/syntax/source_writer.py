"""Writing an edited program back to its file."""

import codecs
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from luck_ls.syntax.source import Source


def write_source(source: Source, text: str) -> None:
    """Replace the contents of the file that `source` was read from with `text`.

    The byte order mark, links, owner, permissions and extended attributes are preserved. Raises OSError,
    with the file unchanged, if the write fails or the file no longer contains `source.text`.
    """
    path = Path(source.name).resolve()
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError("it is not a regular file")
    # Mode "r+b" fails on a read-only file, which a rename would replace.
    with path.open("r+b") as file:
        bom = codecs.BOM_UTF8 if file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8 else b""
    old_bytes, new_bytes = bom + source.text.encode(), bom + text.encode()
    if not _try_atomic_replace(path, old_bytes, new_bytes):
        _overwrite_in_place(path, old_bytes, new_bytes)


def _try_atomic_replace(path: Path, old_bytes: bytes, new_bytes: bytes) -> bool:
    """Returns False if a rename would break a hard link or lose metadata."""
    # Python can copy extended attributes and ACLs only on Linux.
    if path.stat().st_nlink > 1 or not hasattr(os, "listxattr"):
        return False
    with _create_temporary_file(path, new_bytes) as replacement:
        try:
            _copy_metadata(path, replacement)
        except OSError:
            return False
        _check_unchanged(path.read_bytes(), old_bytes)
        replacement.replace(path)
    return True


def _copy_metadata(original: Path, copy: Path) -> None:
    status = original.stat()
    os.chown(copy, status.st_uid, status.st_gid)
    names = os.listxattr(original)
    # The new file may have inherited an ACL from its directory.
    for name in set(os.listxattr(copy)).difference(names):
        os.removexattr(copy, name)
    for name in names:
        os.setxattr(copy, name, os.getxattr(original, name))
    copy.chmod(stat.S_IMODE(status.st_mode))


def _overwrite_in_place(path: Path, old_bytes: bytes, new_bytes: bytes) -> None:
    """Keeps the inode. The backup file remains only if the process is killed or the rollback fails."""
    with _create_temporary_file(path, old_bytes) as backup, FileIO(path, "r+") as file:
        _check_unchanged(file.readall(), old_bytes)
        try:
            _write_contents(file, new_bytes)
        except BaseException:
            try:
                _write_contents(file, old_bytes)
            except OSError as error:
                saved = backup.rename(backup.with_suffix(".orig"))
                raise OSError(f"{error.strerror or error}; the original text is in {saved}") from error
            raise


def _check_unchanged(actual: bytes, expected: bytes) -> None:
    if actual != expected:
        raise OSError("it has changed since it was read")


def _write_contents(file: FileIO, contents: bytes) -> None:
    file.seek(0)
    remaining = memoryview(contents)
    while remaining:
        remaining = remaining[file.write(remaining) :]
    file.truncate()
    os.fsync(file.fileno())


@contextmanager
def _create_temporary_file(sibling: Path, contents: bytes) -> Iterator[Path]:
    descriptor, name = tempfile.mkstemp(prefix=".luck-", suffix=".tmp", dir=sibling.parent)
    try:
        with FileIO(descriptor, "w") as file:
            _write_contents(file, contents)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)
