"""What a user asked for, kept so that `status` and `clean` can ask for it again."""

import contextlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from voxflow.base.errors import VoxflowError
from voxflow.base.records import read_json, write_json
from voxflow.config.run import Config, gather, overlay, validate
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

    def over(self, overrides: dict[str, Any]) -> "Request":
        return Request(self.folder, self.file, overlay(self.overrides, overrides))

    def _gather(self) -> tuple[dict[str, Any], str]:
        with contextlib.chdir(self.folder if os.path.isdir(self.folder) else os.curdir):
            return gather(self.file, self.overrides)

    def _absolute(self, path: object) -> str:
        return os.path.abspath(os.path.join(self.folder, os.path.expanduser(str(path))))

    def workspace(self) -> Workspace:
        """Known even where the rest of the config is wrong."""
        return Workspace(self._absolute(self._gather()[0].get("results") or "results"))

    def open(self, workspace: Workspace) -> None:
        """Make the results folder, unless it is the corpus."""
        corpus = self._gather()[0]["corpus"]
        corpus = Path(self._absolute(corpus.get("path") if isinstance(corpus, dict) else corpus))
        if workspace.results.resolve() == (corpus.parent if corpus.is_file() else corpus).resolve():
            raise VoxflowError(
                f"{workspace.results} holds the corpus, which is never written to. "
                "Choose another results folder."
            )
        workspace.create()

    def config(self) -> Config:
        """Checked, and with absolute paths."""
        config = validate(*self._gather())
        paths = {name: getattr(config.corpus, name) for name in ("path", "label_root")}
        absolute = {
            name: self._absolute(path) for name, path in paths.items() if path and path not in DEMO_NAMES
        }
        corpus = config.corpus.model_copy(update=absolute)
        return config.model_copy(update={"corpus": corpus, "results": self._absolute(config.results)})

    def save(self, path: Path) -> None:
        write_json(path, {CONFIG_KEY: json.dumps(asdict(self))})

    @staticmethod
    def from_config(config: dict[str, Any]) -> "Request":
        """From the `config` that Snakemake gives a Snakefile."""
        handed = Request(**json.loads(config.get(CONFIG_KEY, "{}")))
        return handed.over({key: value for key, value in config.items() if key != CONFIG_KEY})

    @staticmethod
    def last(workspace: Workspace) -> "Request | None":
        saved = read_json(workspace.last_request)
        if not saved:
            return None
        last = Request.from_config(saved)
        folder, results = Path(last.folder), Path(read_json(workspace.last_settings).get("results", ""))
        if results != workspace.results and results.is_relative_to(folder):
            # If the whole project was moved or copied, its config and corpus came along.
            depth = len(results.relative_to(folder).parts)
            here = Path(*workspace.results.parts[: len(workspace.results.parts) - depth])
            file = Path(last.file or "config.yaml")
            if not folder.is_dir() or (not file.is_absolute() and (here / file).is_file()):
                last = Request(str(here), last.file, last.overrides)
        return last.over({"results": str(workspace.results)})
