"""Entry point of `make bench`. `ARGS=terminal` runs one benchmark. Reads /proc, so needs Linux.

The exit status is 1 if any metric misses its target.
"""

import sys
from importlib import import_module

from tests.tools.bench.measure import MISSED_TARGETS

BENCHMARK_NAMES = (
    "checker",
    "coach",
    "event_loop",
    "interfaces",
    "odds",
    "scale",
    "server",
    "simulation",
    "skill",
    "tables",
    "terminal",
    "visits",
)


def main(names):
    """Run the benchmarks in `names`. Return an error message, or None if all targets are met."""
    for name in names:
        if name not in BENCHMARK_NAMES:
            return f"unknown benchmark {name!r}; expected one of: {', '.join(BENCHMARK_NAMES)}"
    for name in names:
        print(f"\n{name}")
        import_module(f"tests.tools.bench.{name}").run_benchmark()
    if MISSED_TARGETS:
        return "\n  ".join(["Missed targets:", *MISSED_TARGETS])
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or BENCHMARK_NAMES))
