"""Reads the command line and runs JupyterLab."""

import os
import secrets
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

from explorer.core import warming
from explorer.core.errors import ExplorerError
from explorer.launcher import notebooks

_USAGE = f"""usage: lowlevel-explorer [FILE] [JupyterLab options]

Opens JupyterLab on a tour, or on a notebook that explores FILE. Notebooks go
in ./{notebooks.FOLDER}, where none is ever overwritten. Other options, such as
--port=8899 or --no-browser, go to JupyterLab; --help-all lists them."""

# Each applies unless the command line sets it, under any of these names.
_DEFAULTS = {
    ("ServerApp.ip", "ip"): "127.0.0.1",
    ("ServerApp.allow_root", "allow-root"): "True",
    # JupyterLab would otherwise contact its news feed and the package index.
    ("LabApp.news_url",): "None",
    ("LabApp.check_for_updates_class",): "jupyterlab.NeverCheckForUpdate",
    ("LabApp.extension_manager",): "readonly",
}
_ROOT = ("ServerApp.root_dir", "notebook-dir")
_START_PAGE = ("LabApp.default_url", "ServerApp.default_url")
_TOKEN = ("IdentityProvider.token", "ServerApp.token", "NotebookApp.token")


def main() -> None:
    """Run the `lowlevel-explorer` command."""
    try:
        launch(sys.argv[1:])
    except ExplorerError as error:
        sys.exit(f"explorer: {error}")


def launch(arguments: list[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        print(_USAGE)
        return
    # A kernel registered for the user's other Python must not stand in for this one.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    from jupyterlab.labapp import LabApp

    file, options = split_arguments(arguments, {name for name in LabApp.flags if isinstance(name, str)})
    if "help-all" in options:
        LabApp.launch_instance(["--help-all"])
    root = (
        Path(next((options[name] for name in _ROOT if name in options), None) or ".").expanduser().resolve()
    )
    notebook = notebooks.prepare(root, file)
    defaults = _DEFAULTS | {_ROOT: str(root), _START_PAGE: f"/lab/tree/{quote(notebook.as_posix())}"}
    added = [f"--{names[0]}={value}" for names, value in defaults.items() if not options.keys() & names]
    passed = list(arguments)
    if file is not None:
        passed.remove(file)
    server = LabApp.initialize_server([*passed, *added])
    # A config file left by other work may have turned the token off.
    if not server.identity_provider.auth_enabled and not options.keys() & _TOKEN:
        server.identity_provider.token = secrets.token_hex(24)
        server.identity_provider.token_generated = True
    server.web_app.settings["page_config_hook"] = _without_news
    _start_kernels_here(server.kernel_manager)
    # Compiles the decoders while the user finds the first cell.
    with warming.in_background("warm"):
        server.start()


def _without_news(handler: object, page_config: dict[str, Any]) -> dict[str, Any]:
    """With no news feed JupyterLab still asks whether to fetch it, in a box that covers the notebook."""
    disabled = [*page_config.get("disabledExtensions", ()), "@jupyterlab/apputils-extension:announcements"]
    return page_config | {"disabledExtensions": disabled}


def _start_kernels_here(kernels: Any) -> None:
    """Have paths in our notebooks start from where the user ran the command, not from their own folder."""
    here, usual = os.getcwd(), kernels.cwd_for_path
    kernels.cwd_for_path = lambda path, **more: (
        here if path.strip("/") == notebooks.FOLDER else usual(path, **more)
    )


def split_arguments(arguments: list[str], flags: set[str]) -> tuple[str | None, dict[str, str]]:
    """The file, and the options by name. Any option but one of `flags` takes a value."""
    files, options = [], {}
    remaining = iter(arguments)
    for argument in remaining:
        if not argument.startswith("-"):
            files.append(argument)
            continue
        name, equals, value = argument.lstrip("-").partition("=")
        takes_next = not equals and name not in flags | {"help-all", "debug", "y"}
        options[name] = next(remaining, "") if takes_next else value
    if len(files) > 1:
        raise ExplorerError(f"give one file to explore, not {len(files)}: {' '.join(files)}")
    return next(iter(files), None), options
