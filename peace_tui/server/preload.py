"""Imported only by the fork server, so that visitors share the memory that a game needs.

A visitor's memory consists almost entirely of copy-on-write pages of this process.
"""

import gc
import pkgutil
from ctypes import CDLL
from importlib import import_module

from peace_tui.ui.warmup import warm_up_caches

# These are loaded in full here, or each visitor would import parts of them on first use.
_VISITOR_MODULES = (
    "engine",
    "files",
    "formatting",
    "store",
    "play",
    "lobby",
    "terminal",
    "text",
    "ui",
    "server.child",
)
# This many small allocations use up the free blocks that importing leaves in the C heap.
_PADDING_BLOCK_COUNT = 40_000
_PADDING_BLOCK_BYTES = 24


def _load_module(module_name: str) -> None:
    """Import a module and its submodules, and resolve their lazy imports."""
    module = import_module(module_name)
    for attribute_name in list(vars(module)):
        getattr(module, attribute_name)
    for submodule in pkgutil.iter_modules(getattr(module, "__path__", []), f"{module_name}."):
        _load_module(submodule.name)


def _fill_free_blocks() -> None:
    """Allocate the C heap's free blocks, and never free them.

    A visitor that reused a free block would have to copy the whole page around it.
    """
    malloc = CDLL(None).malloc
    for _ in range(_PADDING_BLOCK_COUNT):
        malloc(_PADDING_BLOCK_BYTES)


for module_name in _VISITOR_MODULES:
    _load_module(f"peace_tui.{module_name}")
warm_up_caches()
gc.collect()
_fill_free_blocks()
# A collection in a visitor's process would write to, and so copy, every page that it scanned.
gc.freeze()
# After gc.freeze() few objects are tracked, and closed dialogs leave reference cycles, so lower
# the GC thresholds.
gc.set_threshold(300, 2, 2)
