"""Whether the supervector back end would improve the classic recipe on a corpus with sessions.

python benchmarks/session_back_end.py CORPUS RESULTS
"""

import json
import subprocess
import sys
from pathlib import Path

from voxflow.config.document import shipped

SUPERVECTOR = {"kind": "supervector", "components": 32}
CONDITIONS = {
    "clean": {},
    "telephone": {"degrade": {"low_hz": 300, "high_hz": 3400}},
    "noise": {"degrade": {"noise": "white", "snr_db": 15}},
}


def main(corpus: str, results: Path) -> None:
    recipe = shipped("recipe", "classic")
    stream = {part: recipe.pop(part) for part in ("features", "model")}
    compensated = stream | {"model": SUPERVECTOR}
    fused = {"fuse": {"recipe": stream, "lda": compensated | {"weight": [0.01, 0.03, 0.1]}}}
    systems = [{"recipe": "classic"}, recipe | compensated, recipe | fused]
    study = {"segment_s": 2, "conditions": CONDITIONS, "systems": systems}
    results.mkdir(parents=True, exist_ok=True)
    (results / "study.json").write_text(json.dumps({"run": "sessions", "studies": {"sessions": study}}))
    options = ["--config", str(results / "study.json"), "--out", str(results)]
    subprocess.run([sys.executable, "-m", "voxflow", "run", corpus, *options], check=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
