"""Check, against the package index, that installing needs no compiler on any supported platform.

Resolving with wheels only would hide a failure, because the resolver would fall back to an older
release that a normal install skips. So this resolves normally and inspects the result.
"""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

PYPROJECT_PATH = Path(__file__).resolve().parents[2] / "pyproject.toml"
PLATFORMS = [
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
]
MIN_MACOS_VERSION = "12.0"


def find_missing_wheels(platform, extra):
    """Return the resolver's error or the packages without a wheel, or "" if there are none."""
    command = [sys.executable, "-m", "uv", "pip", "compile", PYPROJECT_PATH]
    command += ["--format=pylock.toml", f"--python-platform={platform}"]
    if extra:
        command.append(f"--extra={extra}")
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": MIN_MACOS_VERSION}
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if result.returncode:
        return result.stderr.strip()
    errors = []
    for package in tomllib.loads(result.stdout)["packages"]:
        if "wheels" not in package:
            errors.append(f"no wheel of {package['name']} {package['version']}")
    return ", ".join(errors)


def main():
    cases = list(product(PLATFORMS, ["", "fast"]))
    with ThreadPoolExecutor(4) as pool:
        errors = list(pool.map(lambda case: find_missing_wheels(*case), cases))
    for (platform, extra), error in zip(cases, errors, strict=True):
        print(f"{platform:24}{extra:6}{error or 'wheels only'}")
    return any(errors)


if __name__ == "__main__":
    sys.exit(main())
