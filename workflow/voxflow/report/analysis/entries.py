"""The rows of a study: one for each system and condition, with a swept size merged where it is chosen."""

from dataclasses import dataclass

from voxflow.config.study import Study
from voxflow.config.system import System
from voxflow.report.analysis.names import main_columns, other_columns, system_names
from voxflow.report.analysis.studies import Experiment, StudyPlan


@dataclass(slots=True)
class Entry:
    name: str
    system: System
    condition: str
    candidates: list[Experiment]
    """One, or each size of a system that chooses, smallest first."""
    main: dict[str, str]
    others: dict[str, str]
    """Its settings, as columns of accuracy.csv."""
    repeats: int


def _without_size(system: System) -> System:
    return system.model_copy(update={"model": system.model.unsized()}) if system.choose else system


def named_systems(study: Study) -> dict[str, System]:
    """Systems that will be left out count too, so that a name is the same on every corpus."""
    systems = [*{system.model_dump_json(): system for system in map(_without_size, study.systems)}.values()]
    return dict(zip(system_names(systems, merged=True), systems, strict=True))


def study_entries(plan: StudyPlan) -> list[Entry]:
    """System by system, in the study's order."""
    systems = named_systems(plan.study)
    names = {system.model_dump_json(): name for name, system in systems.items()}
    found: dict[str, dict[str, list[Experiment]]] = {}
    for experiment in plan.experiments:
        key = _without_size(experiment.system).model_dump_json()
        found.setdefault(key, {}).setdefault(experiment.condition, []).append(experiment)
    entries = []
    for key, others in zip(found, other_columns([systems[names[key]] for key in found]), strict=True):
        for condition, candidates in found[key].items():
            candidates.sort(key=lambda experiment: experiment.system.model.size or 0)
            system = candidates[0].system
            repeats = 1 + max(run.repeat for run in candidates[0].runs)
            entries.append(
                Entry(names[key], system, condition, candidates, main_columns(system), others, repeats)
            )
    return entries
