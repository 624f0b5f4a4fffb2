"""Remakes the pictures in docs/images: `python -m docs.screenshots`. Needs chromium and libc6-dbg."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from explorer import samples
from tests.support import lab

IMAGES = Path(__file__).parent / "images"
LIBC = 'view = explorer.DwarfExplorer("/lib/x86_64-linux-gnu/libc.so.6")'


def open_a_member(output: Any) -> None:
    for key in ("ArrowRight", "ArrowDown", "ArrowDown"):
        output.get_by_role("treegrid").press(key)


def step_on(output: Any) -> None:
    for _ in range(4):
        output.get_by_role("button", name="Next", exact=True).click()


def choose_a_jump(output: Any) -> None:
    output.get_by_role("gridcell", name="JUMPCI").first.click()


# The samples are opened by relative paths, so that no picture shows where they are installed.
SCENES: dict[str, tuple[str, Callable[[Any], None] | None]] = {
    "dwarf": (f"{LIBC}\nview.search('_IO_FILE')", open_a_member),
    "layout": (f"{LIBC}\nview.show_layout('FILE')", None),
    "ascend": ("view = explorer.AscendExplorer('ascend/synthetic.o')", choose_a_jump),
    "refmap": ("view = explorer.RefMapExplorer()", step_on),
    "refmap-stack": (
        "view = explorer.RefMapExplorer('refmap/shop.elf')\nview.load('refmap/segfault.log')",
        None,
    ),
    "interop": ("view = explorer.ForeignReadExplorer()", step_on),
    "wasm": (
        "view = explorer.WasmTraceExplorer('wasm/wordcount.liftoff.txt.gz', 'wasm/wordcount.wasm')\n"
        "view.reveal(view.trace.events.query('source_line == 55 and address == 0x2980').index[0])",
        None,
    ),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as root, lab.chromium(shutil.which("chromium")) as browser:
        shutil.copytree(samples.path(""), root, dirs_exist_ok=True)
        # Otherwise a source that was checked out after its binary would be marked as newer.
        for path in Path(root).rglob("*"):
            os.utime(path, (0, 0))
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
