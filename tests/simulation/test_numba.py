"""The kernel's cache fingerprint, and the fallbacks for a missing or broken Numba."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from peace_tui.simulation import kernel
from peace_tui.simulation.kernel import dealing, play, pots, war
from tests.support.terminal import PEACE_COMMAND

SIMULATE_ARGS = ["simulate", "--mode", "peace", "-n", "1200", "--jobs", "1"]
CACHE_TEST_SCRIPT = """
from peace_tui.simulation.kernel import compile_cached
from toy.entry import entry
compiled = compile_cached(entry)
print(compiled(), "loaded" if compiled.stats.cache_hits else "compiled")
"""


def test_compile_cached_recompiles_when_callee_changes(tmp_path):
    def run_script():
        return subprocess.check_output(
            [sys.executable, "-Bc", CACHE_TEST_SCRIPT], cwd=tmp_path, text=True
        )

    helper_template = "from numba import njit\n@njit\ndef helper(): return 10 + {}"
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/entry.py").write_text("from .helper import *\ndef entry(): return helper()")
    (tmp_path / "toy/helper.py").write_text(helper_template.format(1))
    assert run_script() == "11 compiled\n"
    assert run_script() == "11 loaded\n"
    (tmp_path / "toy/helper.py").write_text(helper_template.format(2))
    assert run_script() == "12 compiled\n"


@pytest.mark.parametrize(
    ("module", "constant"),
    [
        (dealing, "GAMMA"),
        (war, "FIRST_CHECKPOINT_TRICK"),
        (pots, "SHUFFLE_MASKS"),
        (play, "TIES_CARRY"),
    ],
)
def test_fingerprint_changes_when_inlined_constant_changes(module, constant, monkeypatch):
    original_fingerprint = kernel.compute_fingerprint(kernel.__name__)
    monkeypatch.setattr(module, constant, getattr(module, constant) + 1)
    assert kernel.compute_fingerprint(kernel.__name__) != original_fingerprint


def test_fingerprint_covers_all_jitted_functions():
    package_directory = Path(kernel.__file__).parent
    modules = {f"{kernel.__name__}.{file.stem}" for file in package_directory.glob("[a-z]*.py")}
    assert modules <= sys.modules.keys()
    for name in modules:
        for value in vars(sys.modules[name]).values():
            assert not numba.extending.is_jitted(value) or value.__module__ in modules


def test_simulate_without_numba_prints_same_report_and_hint(run_cli, monkeypatch):
    _, kernel_report, kernel_stderr = run_cli(*SIMULATE_ARGS)
    monkeypatch.setitem(sys.modules, "numba", None)
    _, engine_report, engine_stderr = run_cli(*SIMULATE_ARGS)
    assert engine_report == kernel_report
    assert kernel_stderr == ""
    assert "peace-tui[fast]" in engine_stderr


def test_simulate_falls_back_to_engine_when_numba_import_fails(run_cli, tmp_path):
    (tmp_path / "numba.py").write_text("raise AttributeError('Numba needs NumPy 2.0.\\nGot 9')")
    broken_env = os.environ | {"PYTHONPATH": str(tmp_path)}
    result = subprocess.run(
        [*PEACE_COMMAND, *SIMULATE_ARGS], env=broken_env, capture_output=True, text=True, check=True
    )
    assert result.stdout == run_cli(*SIMULATE_ARGS)[1]
    assert re.fullmatch(r".*slower.*needs NumPy 2\.0\.\n", result.stderr)


def test_kernel_compiles_uncached_when_cache_is_unwritable(run_cli, tmp_path, monkeypatch):
    expected_report = run_cli(*SIMULATE_ARGS)[1]
    compiled = kernel.compile_cached(play.play_games)

    def fake_njit(**options):
        """Reuse the existing kernel for an uncached compilation, which would take ten seconds."""
        return numba.njit(**options) if options.get("cache") else lambda function: compiled

    (tmp_path / "file").touch()
    monkeypatch.setattr(numba.config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(kernel, "njit", fake_njit)
    _, report, stderr = run_cli(*SIMULATE_ARGS)
    assert report == expected_report
    assert re.fullmatch(r".*slower.*NUMBA_CACHE_DIR.*\n", stderr)
