"""A user's folder with a small synthetic corpus, in which the real commands, or their stages, are run."""

import atexit
import csv
import functools
import importlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import yaml

from voxflow.base.machine import one_blas_thread
from voxflow.demo import write_timit
from voxflow.pipeline.plan.run import make_plan
from voxflow.pipeline.request import Request
from voxflow.pipeline.results.workspace import Workspace
from voxflow.pipeline.stages.job import make_files
from voxflow.pipeline.stages.report import publish_report
from voxflow.pipeline.withdrawal import begin_run
from voxflow.report import assembly

CHECKOUT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
STORES = (
    "labels",
    "features",
    "degraded",
    "subsets",
    "backgrounds",
    "models",
    "cohorts",
    "scores",
    "reports",
)
SMALL_STUDY = {
    "segment_s": [0.5, "file", "joined"],
    "systems": [{"phone_class": ["all", "vowels"], "model": {"kind": ["vq", "gmm"], "components": 4}}],
}
MODULES = {
    "label_phones": "labels",
    "extract_features": "features",
    "build_subsets": "subsets",
    "profile_classes": "profiles",
    "train_backgrounds": "models",
    "train_models": "models",
    "fit_cohorts": "scores",
    "score_trials": "scores",
}


def make_stored_files(tasks):
    with one_blas_thread():
        for name, module in MODULES.items():
            stage = getattr(importlib.import_module(f"voxflow.pipeline.stages.{module}"), name)
            list(make_files(stage, [*tasks[name].values()]))


@functools.cache
def _synthesised(speakers):
    folder = tempfile.TemporaryDirectory(prefix="voxflow-test-")
    atexit.register(folder.cleanup)
    write_timit(Path(folder.name), speakers=speakers)
    return folder


def blocks(page, language):
    """A page's examples."""
    return re.findall(rf"^```{language}\n(.*?)^```", (CHECKOUT / page).read_text(), re.DOTALL | re.MULTILINE)


def read_rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


class Project:
    def __init__(self, folder, *, speakers=4, **config):
        self.folder, self.corpus, self.results = folder, folder / "corpus", folder / "results"
        self.environment = dict(os.environ)
        self.snakefile = CHECKOUT / "Snakefile"
        folder.mkdir(parents=True, exist_ok=True)
        if speakers:
            shutil.copytree(
                _synthesised(speakers).name, self.corpus, copy_function=shutil.copy, dirs_exist_ok=True
            )
        study = yaml.safe_load(yaml.safe_dump(SMALL_STUDY))
        self.config = {"corpus": "corpus", "run": "small", "studies": {"small": study}} | config
        self.save()

    def lean(self):
        """Later commands leave figures blank and find no pandas, which saves a quarter of a small run."""
        paths = [str(CHECKOUT / "tests" / "lean"), self.environment.get("PYTHONPATH")]
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        return self

    @property
    def study(self):
        return self.config["studies"]["small"]

    def save(self):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))

    def start(self, program, *arguments, **options):
        return subprocess.Popen(
            [BIN / program, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def call(self, program, *arguments, status=0, **options):
        """All that the program printed."""
        process = self.start(program, *arguments, **options)
        output = process.communicate()[0]
        assert process.returncode == status, output
        assert "Traceback" not in output, output
        return output

    def voxflow(self, *arguments, **options):
        return self.call("voxflow", *arguments, **options)

    def snakemake(self, *arguments, cores=8, **options):
        return self.call(
            "snakemake", "all", "--snakefile", self.snakefile, "--cores", cores, *arguments, **options
        )

    def request(self, file=None, **overrides):
        return Request(str(self.folder), file).over(overrides)

    def plan(self, **overrides):
        """Save the config, and plan its run in this process."""
        self.save()
        request = self.request(**overrides)
        config, workspace = request.runnable_config(), request.workspace()
        workspace.create()
        return make_plan(config, workspace)

    def run(self, *, figures=False, **overrides):
        """The stages of a run in this process, which spares the starts of Snakemake and its jobs.

        Returns what a run prints. Figures take most of a small run's time, so they are blank unless wanted.
        """
        plan = self.plan(**overrides)
        make_stored_files(plan.tasks)
        workspace = Workspace(plan.files.results)
        reports = begin_run(self.request(**overrides), plan, workspace)
        with mock.patch.object(assembly, "render", assembly.render if figures else lambda *_: (b"", b"")):
            publish_report(plan.report, reports, forced=False, workers=1)
        return f"{plan.describe()}\n{reports.headline()}"

    def stamps(self):
        """Every stored file, with what changes when it is written again."""
        paths = (path for store in STORES for path in (self.results / store).rglob("*") if path.is_file())
        return {str(p.relative_to(self.results)): (p.stat().st_ino, p.stat().st_mtime_ns) for p in paths}

    def rewritten_by(self, action):
        before = self.stamps()
        action()
        return {path for path, stamp in self.stamps().items() if before.get(path) != stamp}

    def rerun(self, *arguments):
        """Save the config and run Snakemake; the files that were written."""
        self.save()
        return self.rewritten_by(lambda: self.snakemake(*arguments))

    def accuracy(self, study="small"):
        return (self.results / "reports" / study / "accuracy.csv").read_bytes()

    def rows(self, study="small"):
        return read_rows(self.results / "reports" / study / "accuracy.csv")


def stores(paths):
    return {path.partition("/")[0] for path in paths}


def under(store, paths):
    return {path for path in paths if path.startswith(f"{store}/")}
