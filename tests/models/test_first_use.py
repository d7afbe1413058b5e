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


BESIDE_ANOTHER_COMPILER = """
import threading, time

import numba
import numpy as np
from numba.core.cpu import CPUContext

from voxflow.features.silence import live_stretches

starting, start = threading.Event(), CPUContext.__init__


def start_slowly(*arguments):
    starting.set()
    time.sleep(1)
    start(*arguments)


CPUContext.__init__ = start_slowly
threading.Thread(target=numba.njit, args=[lambda: 0]).start()
starting.wait()
print(len(live_stretches(np.arange(16000, dtype=np.float32), rate=16000, peak=1)))
"""


def test_a_kernel_loads_while_another_thread_starts_numba():
    command = [sys.executable, "-c", BESIDE_ANOTHER_COMPILER]
    assert subprocess.run(command, capture_output=True, text=True, timeout=120).stdout == "1\n"
