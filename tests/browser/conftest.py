import os

import pytest

from explorer.warm import warm
from tests.support import lab, needs


@pytest.fixture(scope="session")
def browser():
    with lab.chromium(needs.tool(os.environ.get("CHROMIUM", "chromium"), "chromium-browser")) as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    # Otherwise whichever test came first would meet a draft of its view.
    warm()
    with lab.serve(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture
def notebook(server, browser):
    """`with notebook("first cell", "second cell") as nb:` opens them in JupyterLab."""
    return lambda *cells: lab.new_notebook(server, browser, cells)
