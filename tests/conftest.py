"""Plain `pytest` is the quick suite. `pytest --everything` adds downloads, the browser and the slow tests."""

from tests.support import needs


def pytest_addoption(parser):
    parser.addoption(
        "--everything", action="store_true", help="also download, use a browser and run slow tests"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only with --everything")
    needs.downloads_allowed = config.getoption("--everything")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--everything"):
        left_out = [item for item in items if _is_slow(item)]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if not _is_slow(item)]


def _is_slow(item):
    return item.get_closest_marker("slow") is not None or "browser" in item.fixturenames
