import subprocess
import sys

SCRIPT = """
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from voxflow.config.features import FrontEnd
from voxflow.features import extract
from voxflow.models.lbg import lbg

assert "numba" not in sys.modules
sys.setswitchinterval(1e-5)
noise = np.random.default_rng(0).standard_normal(16000, np.float32)


def work(k):
    if k % 2:
        return len(lbg(noise.reshape(-1, 4), size=3, tolerance=0.1))
    return len(extract(noise, FrontEnd(kind=["mfcc", "lpcc"][k // 2 % 2], sample_rate=16000)).frames)


print(*ThreadPoolExecutor(8).map(work, range(8)))
"""


def test_kernels_load_at_first_use_from_many_threads_at_once():
    output = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert output.stdout.split() == ["97", "3"] * 4, output.stderr
