"""What voxflow relies on inside numba. If a new release breaks this, mend base/jit.py."""

import runpy
import subprocess
import sys

import pytest

from voxflow.base import jit

SOURCE = """
from voxflow.base.jit import kernel

@kernel("float64(float64)")
def inverse(x):
    return 1 / x
"""


def test_a_kernel_is_cached_and_other_options_compile_it_again(tmp_path, monkeypatch):
    (tmp_path / "sums.py").write_text(SOURCE)

    def inverse(x):
        return runpy.run_path(str(tmp_path / "sums.py"), run_name="voxflow")["inverse"](x)

    assert inverse(4) == 0.25, "numba's internals have changed: mend base/jit.py"
    assert inverse(0) == float("inf")
    monkeypatch.setitem(jit._OPTIONS, "error_model", "python")
    with pytest.raises(ZeroDivisionError):
        inverse(0)


def test_a_cached_kernel_loads_without_the_compiler(tmp_path):
    (tmp_path / "sums.py").write_text(SOURCE)
    program = "import sums, sys; print(sums.inverse(4), 'numba.np.linalg' in sys.modules)"
    runs = [subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).split() for _ in range(2)]
    assert runs == [[b"0.25", b"True"], [b"0.25", b"False"]]
