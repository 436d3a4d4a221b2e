"""What holds for every command."""

import subprocess
import sys

import pytest

from emberwatch import __version__, cli

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"


def test_the_version(emberwatch):
    assert emberwatch("--version", check=True).stdout == f"emberwatch {__version__}\n"


def test_a_closed_pipe_does_not_exit_as_a_fire_does():
    command = [sys.executable, "-m", "emberwatch", "sql", "--json", ENDLESS]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.wait() == 2


@pytest.mark.parametrize("failure", [KeyboardInterrupt, EOFError, RuntimeError])
def test_any_failure_exits_with_2(failure, monkeypatch):
    def fail(*_):
        raise failure

    monkeypatch.setattr("emberwatch.settings.load_settings", fail)
    monkeypatch.setattr(sys, "argv", ["emberwatch", "scan", "photo.jpg"])
    with pytest.raises(SystemExit) as end:
        cli.main()
    assert end.value.code == 2
