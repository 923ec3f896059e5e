"""The disk cache of compiled kernels, tested in subprocesses on a copy of the package."""

import os
import shutil
import subprocess
import sys

import pytest

from fuzzybench.classifiers.core import import_graph, jit

HELPER_SOURCE = """
from fuzzybench.classifiers.core.jit import inlined

@inlined
def get_factor():
    return 2
"""
KERNEL_SOURCE = """
from fuzzybench.classifiers.core.jit import compiled
from fuzzybench.classifiers.helper import get_factor

@compiled()
def kernel(x):
    return get_factor() * x
"""
CALL_SOURCE = """
from fuzzybench.classifiers.kernel import kernel
print(kernel(10), "loaded" if kernel.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path):
    directory = tmp_path / "fuzzybench" / "classifiers"
    (directory / "core").mkdir(parents=True)
    (directory.parent / "__init__.py").touch()
    for module in (jit, import_graph):
        shutil.copy(module.__file__, directory / "core")
    (directory / "helper.py").write_text(HELPER_SOURCE)
    (directory / "kernel.py").write_text(KERNEL_SOURCE)
    return directory


def start_process(package, setup_source="", **variables):
    """Call the kernel without `site`, so that an editable install cannot shadow the copy."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("NUMBA")
    }
    environment["PYTHONPATH"] = os.pathsep.join([str(package.parents[1]), *sys.path])
    command = [sys.executable, "-S", "-B", "-c", setup_source + CALL_SOURCE]
    return subprocess.Popen(command, env=environment | variables, stdout=subprocess.PIPE, text=True)


def read_output(process):
    return process.communicate()[0].strip()


def test_kernel_is_compiled_once_across_workers_and_again_after_helper_edit(package):
    workers = [start_process(package) for _ in range(2)]
    assert sorted(map(read_output, workers)) == ["20 compiled", "20 loaded"]
    (package / "helper.py").write_text(HELPER_SOURCE.replace("2", "3"))
    assert read_output(start_process(package)) == "30 compiled"


def test_kernel_runs_without_writable_cache_directory(package):
    # A file at the directory's path blocks even a user who is exempt from permissions.
    blocked_path = package / "__pycache__"
    blocked_path.touch()
    variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(blocked_path))
    assert read_output(start_process(package, **variables)) == "20 compiled"
    assert not list(package.rglob("*.nbi"))


@pytest.mark.parametrize(
    "private_name",
    ["caching.FunctionCache", "caching.Cache._index_key", "caching.Cache.cache_path"],
)
def test_kernel_runs_without_disk_cache_when_private_api_is_absent(package, private_name):
    # numba's own `ccallback` must import the names before one is deleted.
    setup_source = f"from numba.core import caching, ccallback; del {private_name}"
    assert read_output(start_process(package, setup_source)) == "20 compiled"
    assert not list(package.rglob("*.nbi"))


@pytest.mark.parametrize(
    "statement",
    [
        "from fuzzybench.classifiers.helper import get_factor",
        "from fuzzybench.classifiers import helper",
        "import fuzzybench.classifiers.helper as helper",
        "try:\n    from fuzzybench.classifiers.helper import get_factor\nfinally:\n    pass",
    ],
)
def test_import_scan_follows_every_import_form_and_stops_at_cycles(package, monkeypatch, statement):
    monkeypatch.setattr(import_graph, "_PACKAGE_DIRECTORY", package)
    (package / "kernel.py").write_text(statement)
    (package / "helper.py").write_text("import fuzzybench.classifiers.kernel")
    assert len(import_graph.find_import_closure("fuzzybench.classifiers.kernel")) == 2


def test_import_scan_ignores_imports_inside_strings(package, monkeypatch):
    monkeypatch.setattr(import_graph, "_PACKAGE_DIRECTORY", package)
    (package / "kernel.py").write_text(f'"""{KERNEL_SOURCE}"""')
    assert len(import_graph.find_import_closure("fuzzybench.classifiers.kernel")) == 1
