"""What a user asked for, kept so that `status` and `clean` can ask for it again."""

import contextlib
import json
import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from voxflow.base.locations import DEFAULT_CONFIG
from voxflow.base.records import read_json, write_json
from voxflow.config.modules import use_modules
from voxflow.config.recipes import BEST, require_best_recipe
from voxflow.config.run import Config, gather, module_paths, overlay, validate, with_recipes_resolved
from voxflow.pipeline.results.placement import require_free_folders, require_outside_corpus
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.results.workspace import Workspace

DEMO_NAMES = ("demo", "demo-isi")
CONFIG_KEY = "voxflow_request"
"""Under this key `voxflow run` hands its request to the Snakefile."""


@dataclass(frozen=True)
class Request:
    folder: str = field(default_factory=os.getcwd)
    """Relative paths start here."""
    file: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    recalled: bool = False
    """Read from a results folder, which anybody may have made. Its `modules` are therefore never run."""

    def over(self, overrides: dict[str, Any]) -> Request:
        return replace(self, overrides=overlay(self.overrides, overrides))

    def _gather(self) -> tuple[dict[str, Any], str]:
        with contextlib.chdir(self.folder if os.path.isdir(self.folder) else os.curdir):
            return gather(self.file, self.overrides)

    def pinned(self) -> Request:
        """With its config as it is now, whatever becomes of the file."""
        return replace(self, file=str(DEFAULT_CONFIG), overrides=self._gather()[0])

    def _absolute(self, path: object) -> str:
        return os.path.abspath(os.path.join(self.folder, os.path.expanduser(str(path))))

    @property
    def config_file(self) -> Path | None:
        return Path(self._absolute(self.file)).resolve() if self.file else None

    def workspace(self) -> Workspace:
        """Known even where the rest of the config is wrong."""
        results = self._gather()[0].get("results")
        if not isinstance(results, str) or not results:
            results = self.config().results
        return Workspace(self._absolute(results))

    def _means_a_demo(self, name: str, workspace: Workspace) -> bool:
        """A folder of the user's comes before a demo of its name, unless it is there to hold results."""
        folder = Path(self._absolute(name))
        holds_these = workspace.results.is_relative_to(folder) and workspace.is_marked()
        return name in DEMO_NAMES and (not folder.is_dir() or holds_these or Workspace(folder).is_marked())

    def use_modules(self) -> None:
        if not self.recalled:
            use_modules(map(self._absolute, module_paths(self._gather()[0])))

    def config(self) -> Config:
        """Checked, and with absolute paths."""
        self.use_modules()
        document, source = self._gather()
        config = validate(document, "" if source == str(DEFAULT_CONFIG) else source)
        results, path, labels = self._absolute(config.results), config.corpus.path, config.corpus.label_root
        if path and not self._means_a_demo(path, Workspace(results)):
            path = self._absolute(path)
        corpus = config.corpus.model_copy(
            update={"path": path, "label_root": labels and self._absolute(labels)}
        )
        reports = Reports(Workspace(results))
        in_use = [name for name in config.studies if name in config.run or reports.has_study(name)]
        config = with_recipes_resolved(config, document, in_use)
        studies = {name: study.anchored(self.folder) for name, study in config.studies.items()}
        paths = {"results": results, "modules": [*map(self._absolute, config.modules)]}
        return config.model_copy(update={"corpus": corpus, "studies": studies, **paths})

    def require_last_recipes(self) -> None:
        """Without the encoder that the last run had, its files would look unused or outdated."""
        studies = read_json(self.workspace().last_settings).get("studies", {}).values()
        if any(system["recipe"] == BEST for study in studies for system in study["systems"]):
            require_best_recipe()

    def runnable_config(self) -> Config:
        """The config, if its results can go where it says. Nothing is written."""
        config = self.config()
        workspace = Workspace(config.results)
        if config.corpus.path not in DEMO_NAMES:
            require_outside_corpus(workspace, config.corpus)
        require_free_folders(workspace)
        Reports(workspace).require_room(config.run)
        return config

    def save(self, path: Path) -> None:
        write_json(path, {CONFIG_KEY: json.dumps(asdict(self))})

    @staticmethod
    def from_config(config: dict[str, Any]) -> Request:
        """From the `config` that Snakemake gives a Snakefile."""
        handed = Request(**json.loads(config.get(CONFIG_KEY, "{}")))
        return handed.over({key: value for key, value in config.items() if key != CONFIG_KEY})

    @staticmethod
    def recall(saved: dict[str, Any]) -> Request:
        """From what `save` wrote in a results folder."""
        return replace(Request.from_config(saved), recalled=True)

    @staticmethod
    def last(workspace: Workspace) -> Request | None:
        saved = read_json(workspace.last_request)
        if not saved:
            return None
        last = Request.recall(saved)
        folder, results = Path(last.folder), Path(read_json(workspace.last_settings).get("results", ""))
        if results != workspace.results and results.is_relative_to(folder):
            # If the whole project was moved or copied, its config and corpus came along.
            depth = len(results.relative_to(folder).parts)
            here = Path(*workspace.results.parts[: len(workspace.results.parts) - depth])
            file = Path(last.file or "config.yaml")
            if not folder.is_dir() or (not file.is_absolute() and (here / file).is_file()):
                last = replace(last, folder=str(here))
        return last.over({"results": str(workspace.results)})
