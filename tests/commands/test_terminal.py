"""Both programs report in one way, each with its own exit status."""

import pytest

from ilsbench.scripts import cli, reproduce


@pytest.mark.parametrize(
    ("main", "arguments", "program", "status"),
    [(cli.main, ["report"], "ils", 1), (reproduce.main, ["--config-dir"], "ils-reproduce", 2)],
)
def test_an_error_is_one_line_that_cannot_drive_the_terminal(capsys, main, arguments, program, status):
    assert main([*arguments, "no\x1b[2J\n  folder"]) == status
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(f"{program}: error: ")
    assert "no\\x1b[2J folder is not a folder" in line


def test_an_interrupted_run_says_how_to_resume(capsys, monkeypatch):
    def interrupt(args):
        raise KeyboardInterrupt

    monkeypatch.setattr(reproduce, "run", interrupt)
    assert reproduce.main([]) == 130
    assert "resumes the run" in capsys.readouterr().err
