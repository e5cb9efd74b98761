"""Process trees that are terminated as a unit, even if this process is killed."""

import ctypes
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from math import fsum
from subprocess import DEVNULL, PIPE, Popen

import psutil

_RUNNABLE_STATUSES = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
_PR_SET_CHILD_SUBREAPER = 36  # from linux/prctl.h

if sys.platform == "win32":
    _KERNEL32 = ctypes.WinDLL("kernel32", use_last_error=True)
    _KERNEL32.CreateJobObjectW.restype = _KERNEL32.OpenProcess.restype = ctypes.c_void_p
    _CREATE_SUSPENDED = 0x4
    _SET_QUOTA_AND_TERMINATE = 0x101  # the access rights that joining a job object requires
    # JOBOBJECT_EXTENDED_LIMIT_INFORMATION as 32-bit words, of which only LimitFlags is set: to
    # KILL_ON_JOB_CLOSE, and DIE_ON_UNHANDLED_EXCEPTION so that a crash opens no dialog.
    _JOB_LIMITS_CLASS = 9  # JobObjectExtendedLimitInformation
    _JOB_LIMITS_WORD_COUNT = 36 if sys.maxsize > 2**32 else 28  # 64-bit or 32-bit Windows
    _JOB_LIMITS = (ctypes.c_uint32 * _JOB_LIMITS_WORD_COUNT)(0, 0, 0, 0, 0x2400)

    def start_process(
        argv: Sequence[str], env: Mapping[str, str], stack: ExitStack
    ) -> Popen[bytes]:
        """Run `argv` until `stack` closes, in a job object that is killed with its handle."""
        job = ctypes.c_void_p(_check_win32_result(_KERNEL32.CreateJobObjectW(None, None)))
        stack.callback(_KERNEL32.CloseHandle, job)
        size = ctypes.sizeof(_JOB_LIMITS)
        _check_win32_result(
            _KERNEL32.SetInformationJobObject(job, _JOB_LIMITS_CLASS, _JOB_LIMITS, size)
        )
        flags = _CREATE_SUSPENDED  # so it cannot spawn children before it joins the job
        process = Popen(argv, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=env, creationflags=flags)
        stack.callback(_kill_process, process)
        handle = ctypes.c_void_p(
            _KERNEL32.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, process.pid)
        )
        stack.callback(_KERNEL32.CloseHandle, handle)
        _check_win32_result(_KERNEL32.AssignProcessToJobObject(job, handle))
        psutil.Process(process.pid).resume()
        return process

    def _check_win32_result(result: int) -> int:
        if not result:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

else:
    _WATCHDOG_ARGV = ["/bin/sh", "-c", "trap '' HUP TERM; read line; kill -KILL 0"]

    def start_process(
        argv: Sequence[str], env: Mapping[str, str], stack: ExitStack
    ) -> Popen[bytes]:
        """Run `argv` until `stack` closes, in a process group that a watchdog kills on EOF."""
        watchdog = stack.enter_context(
            Popen(_WATCHDOG_ARGV, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0)
        )
        stack.callback(_kill_process_group, watchdog.pid)
        group_id = watchdog.pid
        process = Popen(argv, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=env, process_group=group_id)
        stack.callback(_kill_process, process)
        return process

    def _kill_process_group(group_id: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group_id, signal.SIGKILL)


def _kill_process(process: Popen[bytes]) -> None:
    with suppress(PermissionError):  # the process has changed user, as sudo does
        process.kill()
        process.wait()


@contextmanager
def reap_orphans() -> Iterator[None]:
    """On Linux, adopt orphaned descendants, and kill all descendants when the block exits.

    An orphan that has left its process group would otherwise survive.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    try:
        yield
    finally:
        kill_descendants()


def kill_descendants() -> None:
    """On Linux, kill and reap every descendant of this process. Call this only in a worker."""
    if sys.platform != "linux":
        return
    with suppress(ChildProcessError):  # waitpid raises this once no child remains.
        while True:
            reaped_pid, _ = os.waitpid(-1, os.WNOHANG)
            if reaped_pid:
                continue
            has_killed = False
            for descendant in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    descendant.kill()
                    has_killed = True
            if not has_killed:
                return


def measure_cpu_usage(pid: int) -> tuple[float, bool]:
    """Return the CPU seconds of `pid` and its descendants, and whether any is known runnable."""
    cpu_seconds: list[float] = []
    is_runnable = False
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                times = process.cpu_times()
                cpu_seconds += [
                    times.user,
                    times.system,
                    times.children_user,
                    times.children_system,
                ]
                is_runnable = is_runnable or _is_runnable(process)
    return fsum(cpu_seconds), is_runnable


def _is_runnable(process: psutil.Process) -> bool:
    if sys.platform != "linux":
        return False  # other platforms report a sleeping process as "running"
    return any(
        psutil.Process(thread.id).status() in _RUNNABLE_STATUSES for thread in process.threads()
    )
