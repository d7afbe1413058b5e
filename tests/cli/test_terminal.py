"""Names reach the terminal as text."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from audio.recordings import voice, wav
from projects import Project

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
CODES, SPELLED = "a\x1b]0;title\x07\x9b2J\r", r"a\x1b]0;title\x07\x9b2J\x0d"
WITH_A_BAR = f"""
import sys
from rich import console, progress
from voxflow.cli.terminal import keep_output_plain

keep_output_plain()
with progress.Progress(console=console.Console(stderr=True)) as bars:
    bars.add_task("work", total=2, completed=1)
    bars.refresh()
    print({CODES!r}, file=sys.stderr)
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, speakers=0)


def test_a_manifest_names_zoe_in_an_ascii_locale(project):
    (project.folder / "Zoë.wav").write_bytes(wav(voice(8000)))
    (project.folder / "Zoë.csv").write_text("path,speaker\nZoë.wav,Zoë\n", encoding="utf-8")
    project.environment |= ASCII_LOCALE
    output = project.voxflow("check", "Zoë.csv", status=1)
    assert "1 speaker" in output
    assert "Zoë" in output
    assert "\\" not in output


def test_a_letter_that_the_terminal_lacks_is_spelled_out(project):
    project.environment["PYTHONIOENCODING"] = "ascii"
    assert r"Wrote Zo\xeb.yaml" in project.voxflow("init", "Zoë.yaml")


def test_escape_codes_are_spelled_out_in_answers_and_errors(project):
    assert f"Wrote {SPELLED}." in project.voxflow("init", CODES)
    assert f"Error: {SPELLED} exists" in project.voxflow("init", CODES, status=1)


def test_a_progress_bar_still_draws():
    screen, terminal = pty.openpty()
    process = subprocess.Popen([sys.executable, "-c", WITH_A_BAR], stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as file, suppress(OSError):  # Linux ends a terminal with an error.
        while data := file.read(4096):
            shown += data
    assert process.wait() == 0
    assert b"\x1b[2K" in shown
    assert b"50%" in shown
    assert SPELLED.encode() in shown
    assert b"\\x1b[" not in shown
