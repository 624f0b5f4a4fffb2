import time

from explorer.core import progress


def test_no_bar_is_written_where_stderr_is_no_terminal(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", -1)
    for _ in progress.track(range(4), "Counting", 4):
        time.sleep(0.15)
    assert capsys.readouterr().err == ""
