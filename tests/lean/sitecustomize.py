"""Python runs this at its start where the folder is on PYTHONPATH. See Project.lean."""

import runpy
import sys

if "-c" not in sys.orig_argv:  # The docs' examples use pandas. voxflow must work without it.
    sys.modules["pandas"] = None


def blank_figures(script):
    if script.endswith("write_report.py"):
        from voxflow.report import assembly

        assembly.render = lambda *_: (b"", b"")


def run_path(script, *rest, run=runpy.run_path, **options):
    blank_figures(str(script))
    return run(script, *rest, **options)


blank_figures(sys.orig_argv[-1])
runpy.run_path = run_path
