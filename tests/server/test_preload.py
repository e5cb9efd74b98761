"""The modules that the fork server loads for its children to share."""

import json
import subprocess
import sys

from tests.support.terminal import build_environment

PRELOAD_SCRIPT = """
import json, sys, types
import peace_tui.server.preload
prefixes = ("peace_tui.play", "peace_tui.ui", "peace_tui.server.child")
unresolved_names = [
    f"{module_name}.{name}"
    for module_name, module in list(sys.modules.items())
    if module_name.startswith(prefixes)
    for name, value in vars(module).items()
    if isinstance(value, types.LazyImportType)
]
print(json.dumps([unresolved_names, list(sys.modules)]))
"""


def test_preload_resolves_lazy_imports_without_loading_numba_or_asyncssh(home):
    output = subprocess.check_output(
        [sys.executable, "-c", PRELOAD_SCRIPT], env=build_environment(home)
    )
    unresolved_names, module_names = json.loads(output)
    assert unresolved_names == []
    assert {"peace_tui.server.child", "peace_tui.terminal.driver"} <= set(module_names)
    assert {"numba", "asyncssh"}.isdisjoint(module_names)
