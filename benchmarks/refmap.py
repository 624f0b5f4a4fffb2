"""Loading a 100 MB native image, against merely hashing it; and decoding its code table."""

import subprocess
import time
from pathlib import Path

from benchmarks.job import Job
from explorer import refmap
from tests.support import needs

# The two sides compute different things, so each is checked against what is known of this file.
_SHA256 = "99f3bae8569bb5e7"
_CLASSES_AND_MAPS = (12_696, 423)


def _saxon_image() -> Path:
    files = needs.wheel("saxonche==13.1.1", "manylinux_2_24_x86_64")
    return next(files.glob("saxonche.libs/libsaxonc-core-he-*"))


def _sha256sum(path: Path) -> str:
    return subprocess.run(["sha256sum", path], capture_output=True, text=True, check=True).stdout


def code_table_report() -> str:
    """Decoding the code table should take at most twice as long as loading the image."""
    path = _saxon_image()
    refmap.load(path).lookup(0)
    start = time.process_time()
    image = refmap.load(path)
    loaded = time.process_time()
    count = len(image.safepoints)
    ratio = (time.process_time() - loaded) / (loaded - start)
    return (
        f"Decoding SaxonC's code table ({count:,} safepoints) takes {ratio:.2f} times as long as loading it."
    )


REPORTS = [code_table_report]
JOBS = [
    Job(
        name="refmap.load of SaxonC's native image",
        peer_name="sha256sum",
        fetch=_saxon_image,
        ours=refmap.load,
        peer=_sha256sum,
        our_answer=lambda image: (len(image.classes), len(image.maps)) == _CLASSES_AND_MAPS or "other counts",
        peer_answer=lambda output: output.startswith(_SHA256) or "another file",
        target=1 / 10,
    )
]
