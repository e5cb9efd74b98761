"""Queries about the processes that tests have started."""

import subprocess


def _get_parent_pids():
    """Return the parent PID of each process, by PID, excluding zombies."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = map(str.split, listing.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def get_descendant_pids(pid):
    parent_pids = _get_parent_pids()
    tree_pids = [pid]
    for tree_pid in tree_pids:
        tree_pids += [child for child, parent in parent_pids.items() if parent == tree_pid]
    return set(tree_pids[1:])


def get_live_pids(pids):
    return set(pids) & _get_parent_pids().keys()


def is_sleeping(pid):
    """Return whether all threads of `pid` sleep, which rules out one waiting for the GIL."""
    states = subprocess.check_output(["ps", "-L", "-o", "stat=", "-p", str(pid)], text=True)
    return all(state.startswith("S") for state in states.split())
