"""What voxflow relies on inside Snakemake. If a new release breaks these, mend pipeline/engine.py."""

import json
import re
import threading

import pytest

from projects import CHECKOUT, Project
from voxflow.pipeline import engine

SNAKEFILE = """
import json, threading
from voxflow.pipeline import engine

rule all:
    output: touch("done")

onsuccess:
    timers = [own for own in threading.enumerate() if isinstance(own, threading.Timer)]
    engine.stop_scheduler_timers()
    waiting = [own for own in timers if not own.finished.is_set()]
    print(json.dumps(engine.invocation(workflow)._asdict() | {"timers": len(waiting)}))
"""


def test_snakemake_still_tells_how_it_was_started_and_leaves_no_timer(tmp_path):
    project = Project(tmp_path, speakers=0)
    project.snakefile = tmp_path / "Snakefile"
    project.snakefile.write_text(SNAKEFILE)
    output = project.snakemake("--forcerun", "all", "--quiet", "all")
    assert json.loads(output.splitlines()[-1]) == {
        **dict.fromkeys(["main_process", "quiet", "shares_files"], True),
        **dict.fromkeys(["dry_run", "embedded", "cluster", "force_all"], False),
        "forced": ["all"],
        "timers": 0,
    }, "Snakemake's internals have changed: mend pipeline/engine.py"


def test_other_programs_timers_are_left_alone():
    timer = threading.Timer(60, print)
    timer.start()
    engine.stop_scheduler_timers()
    cancelled = timer.finished.is_set()
    timer.cancel()
    assert not cancelled


@pytest.mark.parametrize(
    ("internals", "owner"),
    [(r"(from|import) snakemake", "pipeline/engine.py"), (r"numba\.core", "base/jit.py")],
)
def test_one_module_touches_each_librarys_internals(internals, owner):
    package = CHECKOUT / "workflow" / "voxflow"
    assert [path for path in package.rglob("*.py") if re.search(internals, path.read_text())] == [
        package / owner
    ]
