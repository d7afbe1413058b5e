"""Planning a whole run."""

from dataclasses import dataclass
from importlib.resources import files as package_files
from itertools import chain

from voxflow.base.errors import VoxflowError
from voxflow.base.store import File
from voxflow.config.run import Config
from voxflow.corpus.inputs import Inputs
from voxflow.corpus.notes import all_listed, listed
from voxflow.evaluation.splits import matches
from voxflow.pipeline.plan.backgrounds import Backgrounds
from voxflow.pipeline.plan.corrections import find_corrections
from voxflow.pipeline.plan.files import FilePlanner
from voxflow.pipeline.plan.inputs import gather_inputs
from voxflow.pipeline.plan.keys import CodeKeys, digest
from voxflow.pipeline.plan.studies import plan_study
from voxflow.pipeline.plan.study_keys import reported_studies, study_keys
from voxflow.pipeline.plan.supplies import require_supplied
from voxflow.pipeline.plan.tasks import Task
from voxflow.pipeline.plan.trial_lists import plan_trial_list
from voxflow.pipeline.results.labels import Correction, LabelSource
from voxflow.pipeline.results.published import RECORD, Reports
from voxflow.pipeline.results.workspace import Workspace
from voxflow.report.analysis.comparisons import compared_systems
from voxflow.report.analysis.studies import StudyPlan


@dataclass(slots=True)
class ReportTask(Task):
    config: Config
    inputs: Inputs
    studies: list[StudyPlan]
    example: LabelSource
    """The clip that the report draws."""
    automatic_labels: list[LabelSource]
    """Of every utterance, or of none."""
    study_keys: dict[str, str]
    """Of the studies with a folder in the reports: this run's, and earlier ones that are current."""

    def unchanged_studies(self, reports: Reports) -> list[str]:
        return [name for name, key in self.study_keys.items() if reports.study_key(name) == key]


@dataclass(slots=True)
class Plan:
    files: FilePlanner
    report: ReportTask
    folder_notes: list[str]
    """What the run does with files that are in the results folder already."""

    @property
    def tasks(self) -> dict[str, dict[str, Task]]:
        """By stage, then path."""
        return self.files.tasks

    def notes(self) -> list[str]:
        strangers = "Strangers, who have no training files and are only impostors"
        notes = []
        for study in self.report.studies:
            groups = (listed(strangers + where, names) for where, names in study.strangers.items())
            notes += [f"{study.name}: {note}" for note in chain(study.notes, *groups)]
        return notes + self.folder_notes

    def describe(self) -> str:
        """What was found and what was left out, for the start of a run."""
        return "\n".join([self.report.inputs.describe(), *self.notes()])


def _example(files: FilePlanner, config: Config, study: StudyPlan) -> LabelSource:
    tests = (own for folds in study.protocols.values() for own in folds[0].tests.values())
    clips = study.listed.pairs.tests if study.listed else [*next(tests)]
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


def _report(files: FilePlanner, config: Config, studies: list[StudyPlan], keys: dict[str, str]) -> ReportTask:
    inputs = files.inputs
    example = _example(files, config, studies[0])
    automatic = [*map(files.labels, inputs.clips)] if inputs.settings.labels == "auto" else []
    pages = sorted(
        package_files("voxflow.report.display").joinpath("templates").iterdir(), key=lambda path: path.name
    )
    key = digest(
        config.model_dump(exclude={"results", "shards", "studies", "corpus"}),
        [(study.name, study.study.model_dump(), study.notes) for study in studies],
        [(task.file.path, task.file.key) for tasks in files.tasks.values() for task in tasks.values()],
        (inputs.settings.model_dump(), inputs.corpus.notes, inputs.audit.problems, inputs.audit.left_out),
        [(clip.utterance.path, clip.utterance.label_path, clip.label_digest) for clip in inputs.clips],
        [source.key for source in automatic],
        [page.read_bytes() for page in pages],
        keys,
    )
    cost_s = 10 + sum(0.01 + task.cost_s / 20 for task in files.tasks["score_trials"].values())
    memory_mb = 300 + len(inputs.clips) / 100
    file = File(files.results, RECORD, key)
    return ReportTask(file, "", cost_s, memory_mb, config, inputs, studies, example, automatic, keys)


def _folder_notes(
    files: FilePlanner, report: ReportTask, grids: dict[str, Correction], reports: Reports
) -> list[str]:
    used = {correction.checksum for correction in files.corrections.values()}
    fitting = [own.path for own in grids.values() if own.checksum in used]
    others = [own.path for own in grids.values() if own.checksum not in used]
    reported = reported_studies(report.config, reports)
    outdated = [name for name in reported if name not in report.study_keys]
    unknown = reports.folders_besides(reported)
    return [
        *listed("Corrected TextGrids that are used", fitting),
        *listed("Corrected TextGrids that fit no recording of this corpus, and are not used", others),
        *listed("Studies whose reports are out of date, and are left out until they run again", outdated),
        *all_listed("Folders that a run takes out of the reports, as this config has no such study", unknown),
    ]


def make_plan(config: Config, workspace: Workspace) -> Plan:
    """Audit the corpus and name every file that the studies need. No stored file is read or written."""
    code = CodeKeys(workspace.caches)
    inputs = gather_inputs(config, workspace, code)
    inputs.audit.raise_errors()
    return plan_inputs(config, inputs, code, workspace)


def plan_inputs(config: Config, inputs: Inputs, code: CodeKeys, workspace: Workspace) -> Plan:
    grids = find_corrections(workspace) if config.corpus.labels == "auto" else {}
    files = FilePlanner(inputs, code, str(workspace.results), grids)
    if config.corpus.labels == "auto":
        for clip in files.inputs.clips:
            files.labels(clip)
    studies, backgrounds = [], Backgrounds(files, workspace)
    for name, study in config.selected.items():
        try:
            compared_systems(study)  # A misspelt comparison stops the run before any work.
            planner = plan_trial_list if study.trials else plan_study
            studies.append(planner(files, name, study, backgrounds.of(study), seed=config.seed))
        except VoxflowError as error:
            raise VoxflowError(f"Study `{name}`: {error}") from None
    require_supplied(files.tasks["extract_features"].values())
    report = _report(files, config, studies, study_keys(files, backgrounds, config, workspace))
    files.add("write_report", report)
    code.save()
    return Plan(files, report, _folder_notes(files, report, grids, Reports(workspace)))
