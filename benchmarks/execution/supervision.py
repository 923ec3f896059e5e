"""Observing and terminating worker processes from outside.

A worker cannot do this itself, since a fit in compiled code may never release the GIL. Run as a
script, this module is the watchdog that terminates the workers if the main process is killed.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil

# The values of a worker's status. A positive value identifies a running fold timer.
IDLE = -1
UNTIMED = 0


class WorkerFiles:
    """The files through which a worker process reports to the main process and the watchdog."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.crash_log_path = directory / "crash.log"
        self.status_path = directory / "status"
        self._process_path = directory / "process"

    def register_process(self) -> None:
        """Record the calling process as the current worker."""
        process = psutil.Process()
        self.write_status(IDLE)
        self._process_path.write_text(f"{process.pid} {process.create_time()}")

    def unregister_process(self) -> None:
        """Forget a process that has been killed, since its id may be reused."""
        self._process_path.unlink(missing_ok=True)

    def write_status(self, status: int) -> None:
        """Overwrite the status in one write, so that a reader never sees an empty file."""
        descriptor = os.open(self.status_path, os.O_WRONLY | os.O_CREAT)
        try:
            os.write(descriptor, f"{status:20}".encode())
        finally:
            os.close(descriptor)

    def read_status(self) -> int:
        """Return the last status that was written."""
        try:
            return int(self.status_path.read_bytes())
        except OSError, ValueError:
            return IDLE

    def is_process_running(self) -> bool:
        """Return whether the registered process is running."""
        identity = self._read_identity()
        return identity is not None and is_running(identity[0])

    def kill_process_tree(self) -> None:
        """Kill the registered process, its descendants, and the orphans in its process group."""
        if (identity := self._read_identity()) is None:
            return
        pid, create_time = identity
        processes = []
        with suppress(psutil.Error):
            worker = psutil.Process(pid)
            # The operating system may have given this id to another process.
            if abs(worker.create_time() - create_time) > 2:
                return
            processes = [worker, *worker.children(recursive=True)]
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
        for process in processes:
            with suppress(psutil.Error):
                process.kill()

    def _read_identity(self) -> tuple[int, float] | None:
        try:
            pid, create_time = self._process_path.read_text().split()
            return int(pid), float(create_time)
        except OSError, ValueError:
            return None


def is_running(pid: int) -> bool:
    """Return whether a process exists and has not exited."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def run_watchdog(temporary_directory: Path) -> None:
    """Wait until the main process closes standard input or dies, and then clean up after it."""
    sys.stdin.buffer.read(1)
    for directory in temporary_directory.iterdir():
        WorkerFiles(directory).kill_process_tree()
    shutil.rmtree(temporary_directory, ignore_errors=True)


if __name__ == "__main__":
    run_watchdog(Path(sys.argv[1]))
