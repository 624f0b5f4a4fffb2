"""Makes real GraalVM crash logs, by crashing a child process.

python -m tests.support.crashing COMPILER LOG writes one for the Closure Compiler's native image.
"""

import ctypes
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_FUNCTION = "function f{0}(a,b){{var c=[a,b,{0}];for(var k in c)a+=c[k]*f0(b,k);return a}}window.x{0}=f{0};\n"
# An isolate's thread, used from another thread, fails GraalVM's check for stack overflow.
_WRONG_THREAD = """
import ctypes, sys, threading
library, isolate, thread = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p(), ctypes.c_void_p()
library.graal_create_isolate(None, ctypes.byref(isolate), ctypes.byref(thread))
threading.Thread(target=getattr(library, sys.argv[2]), args=(thread, b"a", b"b", b"c")).start()
"""


def _no_core_file():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _busiest_thread(pid):
    """The clock ticks that the thread has run for, and its id."""
    stats = {int(task.name): (task / "stat").read_text() for task in Path(f"/proc/{pid}/task").iterdir()}
    return max((sum(map(int, stat.rpartition(")")[2].split()[11:13])), tid) for tid, stat in stats.items())


def segfault_log(compiler, ticks=80):
    """The log of the Closure Compiler, sent SIGSEGV once it has worked for so many hundredths of a second."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        Path(folder, "big.js").write_text("".join(map(_FUNCTION.format, range(20_000))))
        command = [Path(compiler).resolve(), "-O", "ADVANCED", "big.js"]
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": log, "preexec_fn": _no_core_file}
        with subprocess.Popen(command, **options) as child:
            try:
                while (busiest := _busiest_thread(child.pid))[0] < ticks:
                    assert child.poll() is None, "the compiler ended before it could be crashed"
                    time.sleep(0.02)
                ctypes.CDLL(None).tgkill(child.pid, busiest[1], signal.SIGSEGV)
                child.wait(60)
            finally:
                child.kill()
        log.seek(0)
        return log.read()


def walked_segfault_log(compiler, ticks=80):
    """As `segfault_log`, but again if the signal came in a prologue, where GraalVM cannot walk the stack."""
    for attempt in range(10):
        log = segfault_log(compiler, ticks + attempt)
        if "CompilerExecutor" in log.partition("\nThreads:")[0] and "possible caller" not in log:
            return log
    raise AssertionError("no log had a whole stack trace")


def fatal_error_log(library, function):
    """The log of a native image that is a shared library, when this exported function is misused."""
    command = [sys.executable, "-c", _WRONG_THREAD, library, function]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, preexec_fn=_no_core_file)
    return done.stdout + done.stderr


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(walked_segfault_log(sys.argv[1]))
