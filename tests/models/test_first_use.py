import os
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


BESIDE_AN_IMPORT = """
import sys, threading, time

import numpy as np

from voxflow.features.silence import live_stretches

other = threading.Thread(target=__import__, args=["scipy.fft"])


def pause(event, arguments):
    if event == "import" and arguments[0].startswith("scipy.linalg._") and other.ident is None:
        other.start()
        time.sleep(3)


sys.addaudithook(pause)
print(len(live_stretches(np.arange(16000, dtype=np.float32), rate=16000, peak=1)))
other.join()
print("scipy.fft" in sys.modules)
"""


def test_a_kernel_compiles_while_another_thread_imports_the_fft(tmp_path):
    command, cold = [sys.executable, "-c", BESIDE_AN_IMPORT], os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.run(command, env=cold, capture_output=True, text=True, timeout=120)
    assert output.stdout.split() == ["1", "True"], output.stderr
