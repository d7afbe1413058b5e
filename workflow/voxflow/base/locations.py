"""Where the workflow's own files are: inside the installed package, or round it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]
SNAKEFILE = ROOT / "Snakefile"
DEFAULT_CONFIG = ROOT / "config.yaml"
PRESETS = ROOT / "workflow" / "presets"
PROFILES = ROOT / "profiles"
