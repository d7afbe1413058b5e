"""Jobs that are forked from the template behave as jobs in interpreters of their own would."""

import subprocess
import sys

import pytest

PROGRAM = """
import os, sys
from voxflow.pipeline.template import Call, template

forking = template()
os.chdir(sys.argv[1])
os.environ["SET_LATER"] = "yes"
for name in sys.argv[2:]:
    print(name, forking.run(Call(name, ["in"], ["out"], ["log"], 3)), flush=True)
os.kill(os.getpid(), 9)
"""
SCRIPTS = {
    "raises": "raise KeyError('gone')",
    "exits": "raise SystemExit('The disk is full.')",
    "dies": "import os; os.kill(os.getpid(), 9)",
    "spoils": "import os; os.spoilt = True",
    "works": "import os; print(snakemake.output, os.environ['SET_LATER'], 'spoilt' in dir(os))",
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the template")
def test_jobs_fail_alone_and_the_template_ends_with_a_killed_run(tmp_path):
    for name, text in SCRIPTS.items():
        (tmp_path / name).write_text(text)
    # This returns only once every process that shares the output has ended.
    ended = subprocess.run(
        [sys.executable, "-c", PROGRAM, tmp_path, *SCRIPTS], capture_output=True, text=True
    )
    assert sorted(ended.stdout.splitlines()) == [
        "['out'] yes False",
        "dies False",
        "exits False",
        "raises False",
        "spoils True",
        "works True",
    ]
    assert "KeyError: 'gone'" in ended.stderr
    assert "The disk is full." in ended.stderr
