"""The cache of the parser's tables, and the recogniser."""

import os
import subprocess
import sys

import pytest

from luck_ls.syntax.lalr import Recogniser
from tests.language.fixtures import ROOT

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses XDG_CACHE_HOME and file modes")


def run_parser(cache_home, temporary_directory):
    code = "from luck_ls.syntax.lalr import get_parser; print(get_parser().parse('42', start='query').value)"
    environment = os.environ | {"XDG_CACHE_HOME": str(cache_home), "TMPDIR": str(temporary_directory)}
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=environment, capture_output=True)
    assert (result.stdout, result.stderr) == (b"42\n", b"")


@posix_only
def test_tables_are_cached_in_a_private_directory_and_rebuilt_if_corrupt(tmp_path):
    run_parser(tmp_path, tmp_path)
    (directory,) = tmp_path.iterdir()
    assert (directory.name, directory.stat().st_mode & 0o777) == ("luck-ls", 0o700)
    (cache_file,) = directory.iterdir()
    modified = cache_file.stat().st_mtime_ns
    run_parser(tmp_path, tmp_path)
    assert cache_file.stat().st_mtime_ns == modified

    cache_file.write_bytes(cache_file.read_bytes()[:1000])
    run_parser(tmp_path, tmp_path)
    assert cache_file.stat().st_size > 1000


@posix_only
def test_unusable_cache_directory_does_not_fall_back_to_the_temporary_directory(tmp_path):
    regular_file = tmp_path / "file"
    regular_file.touch()
    run_parser(regular_file, tmp_path)
    assert list(tmp_path.iterdir()) == [regular_file]


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        ("f x", {"$END", "NUMBER"}),
        ("(a + b + c", {"RPAR", "NUMBER"}),
        ("if [a]", {"THEN", "NUMBER"}),
        ("a +", {"NUMBER"}),
        ("(a < b < c) && (d", {"RPAR", "NUMBER"}),
    ],
)
def test_testing_a_terminal_does_not_change_the_recogniser(prefix, expected):
    recogniser = Recogniser(prefix, "query")
    for _ in range(2):
        assert set(filter(recogniser.accepts, ["$END", "RPAR", "THEN", "NUMBER"])) == expected
