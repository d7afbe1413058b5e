"""Planning a whole run."""

from dataclasses import dataclass
from importlib.resources import files as package_files

from voxflow.base.errors import VoxflowError
from voxflow.base.store import File
from voxflow.config.run import Config
from voxflow.corpus.inputs import Inputs
from voxflow.corpus.notes import listed
from voxflow.evaluation.splits import matches
from voxflow.pipeline.plan.files import FilePlanner
from voxflow.pipeline.plan.inputs import gather_inputs
from voxflow.pipeline.plan.keys import CodeKeys, digest
from voxflow.pipeline.plan.studies import plan_study
from voxflow.pipeline.plan.tasks import Task
from voxflow.pipeline.results.labels import LabelSource
from voxflow.pipeline.results.published import RECORD
from voxflow.pipeline.results.workspace import Workspace
from voxflow.report.analysis.studies import StudyPlan


@dataclass(slots=True)
class ReportTask(Task):
    config: Config
    inputs: Inputs
    studies: list[StudyPlan]
    example: LabelSource
    """The clip that the report draws."""
    content: str
    """Of the corpus as it is now. Reports of other studies stay only while it does."""


@dataclass(slots=True)
class Plan:
    files: FilePlanner
    report: ReportTask

    @property
    def tasks(self) -> dict[str, dict[str, Task]]:
        """By stage, then path."""
        return self.files.tasks

    def notes(self) -> list[str]:
        studies, strangers = (
            self.report.studies,
            "Strangers, who have no training files and are only impostors",
        )
        return [
            f"{own.name}: {note}" for own in studies for note in own.notes + listed(strangers, own.strangers)
        ]

    def describe(self) -> str:
        """What was found and what was left out, for the start of a run."""
        return "\n".join([self.report.inputs.describe(), *self.notes()])


def _example(files: FilePlanner, config: Config, study: StudyPlan) -> LabelSource:
    clips = [clip for own in next(iter(study.protocols.values()))[0].tests.values() for clip in own]
    if config.report.example:
        speaker, _, name = config.report.example.partition("/")
        wanted = {"speaker": [speaker], "utterance": [name or "*"]}
        clips = [clip for clip in files.inputs.clips if matches(clip.field, wanted)]
        if not clips:
            first = files.inputs.clips[0]
            raise VoxflowError(
                f"report.example: there is no `{config.report.example}`. "
                f"Name one as in `{first.speaker}/{first.name}`."
            )
    return files.labels(clips[0])


def _report(files: FilePlanner, config: Config, studies: list[StudyPlan]) -> ReportTask:
    inputs = files.inputs
    example = _example(files, config, studies[0])
    content = digest([(clip.speaker, clip.name, clip.digest, clip.utterance.fields) for clip in inputs.clips])
    pages = sorted(
        package_files("voxflow.report.display").joinpath("templates").iterdir(), key=lambda path: path.name
    )
    systems = [experiment.system for study in studies for experiment in study.experiments]
    key = digest(
        config.model_dump(exclude={"results", "shards", "studies", "corpus"}),
        [(study.name, study.study.model_dump(), study.notes) for study in studies],
        [(task.file.path, task.file.key) for tasks in files.tasks.values() for task in tasks.values()],
        (inputs.settings.model_dump(), inputs.corpus.notes, inputs.audit.problems, inputs.audit.left_out),
        (inputs.corpus.layout, inputs.corpus.synthetic),
        [(clip.utterance.path, clip.utterance.label_path, clip.label_digest) for clip in inputs.clips],
        (
            content,
            files.code.of("voxflow.pipeline.stages.report", words=True),
            [p.read_bytes() for p in pages],
        ),
        sorted({files.code.of_kind(kind, words=True) for own in systems for kind in own.kinds}),
    )
    cost_s = 10 + sum(0.01 + task.cost_s / 20 for task in files.tasks["score_trials"].values())
    memory_mb = 300 + len(inputs.clips) / 100
    file = File(files.results, RECORD, key)
    return ReportTask(file, "", cost_s, memory_mb, config, inputs, studies, example, content)


def make_plan(config: Config, workspace: Workspace) -> Plan:
    """Audit the corpus and name every file that the studies need. No stored file is read or written."""
    code = CodeKeys(workspace.work / "code.json")
    inputs = gather_inputs(config, workspace, code)
    inputs.audit.raise_errors()
    return plan_inputs(config, inputs, code, workspace)


def plan_inputs(config: Config, inputs: Inputs, code: CodeKeys, workspace: Workspace) -> Plan:
    files = FilePlanner(inputs, code, str(workspace.results))
    if config.corpus.labels == "auto":
        for clip in files.inputs.clips:
            files.labels(clip)
    studies = []
    for name, study in config.selected.items():
        try:
            studies.append(plan_study(files, name, study, seed=config.seed))
        except VoxflowError as error:
            raise VoxflowError(f"Study `{name}`: {error}") from None
    report = _report(files, config, studies)
    files.add("write_report", report)
    code.save()
    return Plan(files, report)
