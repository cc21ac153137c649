import os
import subprocess
import sys

KERNEL = """
from aggbench.numerics.jit import kernel
from helper import step

@kernel
def twice(x):
    return step(step(x))
"""
HELPER = """
from aggbench.numerics.jit import inner

@inner
def step(x):
    return x + {}
"""


def test_a_kernel_is_compiled_again_when_a_helper_in_another_file_changes(tmp_path):
    (tmp_path / "caller.py").write_text(KERNEL)
    printed = []
    for increment in (1, 100):
        (tmp_path / "helper.py").write_text(HELPER.format(increment))
        command = [sys.executable, "-B", "-c", "import caller; print(caller.twice(0))"]
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        printed.append(subprocess.check_output(command, cwd=tmp_path, env=variables, text=True))
    assert list(map(int, printed)) == [2, 200]
    assert list((tmp_path / "cache").rglob("*.nbi"))
