"""Remakes the pictures in docs/images: `python -m docs.screenshots`. It needs what `.ci/run` installs."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from explorer import samples
from tests.ascend.inputs import real_kernel
from tests.refmap.real_pairs import compiler, planted
from tests.support import lab

IMAGES = Path(__file__).parent / "images"
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"


def open_a_member(output: Any) -> None:
    for key in ("ArrowRight", "ArrowDown", "ArrowDown"):
        output.get_by_role("treegrid").press(key)


def step_on(output: Any) -> None:
    for _ in range(4):
        output.get_by_role("button", name="Next", exact=True).click()


SCENES: dict[str, tuple[str, Callable[[Any], None] | None]] = {
    "dwarf": (f"view = explorer.DwarfExplorer({LIBC!r})\nview.search('_IO_FILE')", open_a_member),
    "layout": (f"view = explorer.DwarfExplorer({LIBC!r})\nview.show_layout('FILE')", None),
    "footprint": (f"view = explorer.DwarfExplorer({LIBC!r})\nview.show_footprint('folder')", None),
    "ascend": (
        "view = explorer.AscendExplorer('SparseConv3d.o')\n"
        "view.reveal(view.frame.query('target < address').index[0])",
        None,
    ),
    "refmap": (
        "view = explorer.RefMapExplorer('closure-compiler')\nview.show_class('java.util.HashMap$Node')",
        step_on,
    ),
    "refmap-stack": ("view = explorer.RefMapExplorer('closure-compiler')\nview.load('crash.log')", None),
    "interop": (f"view = explorer.ForeignReadExplorer()\nview.load({LIBC!r}, 'sockaddr_in')", step_on),
    "wasm": (
        "view = explorer.WasmTraceExplorer('wordcount.liftoff.txt.gz', 'wordcount.wasm')\n"
        "view.reveal(view.trace.events.query('source_line == 55 and address == 0x2980').index[0])",
        None,
    ),
}


def gather_inputs(folder: Path) -> None:
    """Copy the inputs under short names, so that no picture shows where they are kept."""
    shutil.copytree(samples.path("wasm"), folder, dirs_exist_ok=True)
    shutil.copy(real_kernel("ascend950/sparse_conv3d/SparseConv3d_4090"), folder / "SparseConv3d.o")
    shutil.copy(compiler("25.0"), folder / "closure-compiler")
    (folder / "crash.log").write_text(planted()[0])
    # Otherwise a source that was checked out after its binary would be marked as newer.
    for path in folder.rglob("*"):
        os.utime(path, (0, 0))


def main() -> None:
    with tempfile.TemporaryDirectory() as root, lab.chromium(shutil.which("chromium")) as browser:
        gather_inputs(Path(root))
        cells = [f"import explorer\n{code}\nview" for code, _ in SCENES.values()]
        with lab.serve(Path(root)) as server, lab.new_notebook(server, browser, cells) as notebook:
            for number, (name, (_, act)) in enumerate(SCENES.items()):
                output = notebook.run(number)
                if act:
                    act(output)
                notebook.screenshot(output, IMAGES / f"{name}.png")
                notebook.command("notebook:clear-cell-output")


if __name__ == "__main__":
    main()
