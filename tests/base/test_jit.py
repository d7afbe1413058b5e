"""What voxflow relies on inside numba. If a new release breaks this, mend base/jit.py."""

import runpy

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
