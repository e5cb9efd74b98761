"""Detection of the terminal's character set from the locale."""

import subprocess
import sys

import pytest

# Python reads and coerces the locale at startup, so each case needs its own process.
DETECTION_SCRIPT = (
    "from peace_tui.ui.environment import Environment\n"
    "print(Environment.from_local_terminal(force_ascii=False, force_mouse=False).is_ascii_only)"
)


@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        pytest.param({"LANG": "C.UTF-8"}, False, id="utf8-lang"),
        pytest.param({"LANG": "C", "LC_CTYPE": "C.UTF-8"}, False, id="lc-ctype-overrides-lang"),
        pytest.param({"LANG": "C"}, True, id="coerced-c-lang"),
        pytest.param({"LC_ALL": "C"}, True, id="c-lc-all"),
        pytest.param({"LC_ALL": "C", "LC_CTYPE": "C.UTF-8"}, True, id="lc-all-overrides-lc-ctype"),
    ],
)
def test_from_local_terminal_is_ascii_only_unless_locale_is_utf8(environ, expected):
    output = subprocess.check_output([sys.executable, "-c", DETECTION_SCRIPT], env=environ)
    assert output.decode().strip() == str(expected)
