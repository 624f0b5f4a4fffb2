"""The front end in static/, as the single script and stylesheet that anywidget takes."""

import re
from pathlib import Path

_STATIC = Path(__file__).parents[1] / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.-]+)";\n', re.MULTILINE)


def script() -> str:
    """main.js after the modules that it imports. They share one scope, so top-level names must differ."""
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        text = (_STATIC / name).read_text(encoding="utf-8")
        for imported in _IMPORT.findall(text):
            if imported not in modules:
                add(imported)
        modules[name] = _IMPORT.sub("", text)

    add("main.js")
    # Every explorer sends the script anew, so indents and comment lines are left behind.
    return re.sub(r"^\s*(//.*\n\s*)*", "", "\n".join(modules.values()), flags=re.MULTILINE)


def stylesheet() -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(_STATIC.glob("*.css")))
