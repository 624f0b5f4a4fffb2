"""The limits of a recording, and a program that ends Node when the recorder no longer can.

Node cannot end itself while Wasm is in a loop, and a recorder that is killed runs no more code.
This file is run on its own, so that it starts at once, and therefore imports nothing of the package.
"""

import json
import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from typing import NamedTuple

_POLL_SECONDS = 0.1


class Limits(NamedTuple):
    """`started` is a `time.time()`. `outputs` are Node's files, which lie in the `scratch` folders."""

    timeout: float | None
    max_bytes: int | None
    started: float
    outputs: list[str]
    scratch: list[str]

    def passed(self) -> str | None:
        """Return the words for a limit that has been passed, if any has."""
        if self.max_bytes is not None and sum(map(os.path.getsize, self.outputs)) > self.max_bytes:
            return f"the size limit of {self.max_bytes:,} bytes"
        if self.timeout is not None and time.time() > self.started + self.timeout:
            return f"the time limit of {self.timeout:g} s"
        return None


def guard(recorder: int, node: int, limits: Limits) -> None:
    """End Node's group of processes once it passes a limit or the recorder is gone, and then tidy up."""
    with suppress(OSError):  # someone has removed the files
        while os.getppid() == recorder and not limits.passed():
            time.sleep(_POLL_SECONDS)
    with suppress(OSError):  # it has ended
        os.killpg(node, signal.SIGKILL)
    while os.getppid() == recorder:
        time.sleep(_POLL_SECONDS)
    for folder in limits.scratch:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    recorder, node, limits = json.loads(sys.argv[1])
    guard(recorder, node, Limits(*limits))
