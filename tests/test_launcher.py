import json
import subprocess
import sys
import urllib.error
from dataclasses import replace

import nbformat
import pytest

import explorer
from explorer.launcher import notebooks
from explorer.launcher.server import split_arguments
from tests.support import lab

LAUNCHER = [sys.executable, "-m", "explorer"]


@pytest.mark.parametrize(
    ("arguments", "file"),
    [
        ([], None),
        (["a.out", "--port", "1"], "a.out"),
        (["--port", "1"], None),
        (["--port", "1", "--no-browser", "a.out"], "a.out"),
        (["--port=1", "a.out"], "a.out"),
    ],
)
def test_the_file_is_told_from_the_values_of_options(arguments, file):
    assert split_arguments(arguments, {"no-browser"})[0] == file


def test_a_users_notebooks_are_never_overwritten(tmp_path):
    tour = tmp_path / notebooks.prepare(tmp_path, None)
    tour.write_text("mine")
    assert notebooks.prepare(tmp_path, None).name == "tour.ipynb"
    assert tour.read_text() == "mine"
    (tour.parent / "explore-inventory.ipynb").write_text("also mine")
    made = notebooks.prepare(tmp_path, str(explorer.samples.path("dwarf/inventory")))
    assert made.name == "explore-inventory-2.ipynb"
    assert (tour.parent / "explore-inventory.ipynb").read_text() == "also mine"
    assert notebooks.prepare(tmp_path, str(explorer.samples.path("dwarf/inventory"))) == made


def test_a_file_name_stays_text_in_the_notebook(tmp_path, monkeypatch):
    file = tmp_path / "a'); print(\"<img onerror=x>\n$a$b"
    file.write_text("0x41600000")
    code, guide = nbformat.read(tmp_path / notebooks.prepare(tmp_path, str(file)), as_version=4).cells
    monkeypatch.setattr(explorer, "explore", str, raising=False)
    names = {}
    exec(code.source, names)
    assert names["view"] == str(file)
    assert "img" not in guide.source


@pytest.mark.slow
def test_a_missing_file_is_a_message_not_a_traceback(tmp_path):
    done = subprocess.run([*LAUNCHER, "absent.so"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "absent.so: No such file" in done.stderr


def test_source_code_is_named_at_the_terminal_and_no_notebook_is_made(tmp_path):
    (tmp_path / "app.c").write_text("int main(void) { return 0; }\n")
    with pytest.raises(explorer.ExplorerError, match=r"app\.c is source code; compile it with -g.*We open"):
        notebooks.prepare(tmp_path, str(tmp_path / "app.c"))
    assert not (tmp_path / notebooks.FOLDER).exists()


@pytest.mark.slow
def test_the_server_stays_on_loopback_with_a_token_whatever_the_config_says(tmp_path):
    config = tmp_path / ".state" / "JUPYTER_CONFIG_DIR"
    config.mkdir(parents=True)
    settings = {"ServerApp": {"ip": "127.0.0.2"}, "IdentityProvider": {"token": ""}}
    (config / "jupyter_server_config.json").write_text(json.dumps(settings))
    with lab.serve(tmp_path, LAUNCHER) as server:
        (running,) = (tmp_path / ".state" / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
        facts = json.loads(running.read_text())
        assert facts["hostname"] == "127.0.0.1"
        with pytest.raises(urllib.error.HTTPError, match="403"):
            replace(server, token="").api("contents")
        assert (
            replace(server, token=facts["token"]).api("contents/explorer-notebooks/tour.ipynb")["type"]
            == "notebook"
        )
    assert (
        f"/lab/tree/explorer-notebooks/tour.ipynb?token={facts['token']}"
        in (tmp_path / ".state/server.log").read_text()
    )
