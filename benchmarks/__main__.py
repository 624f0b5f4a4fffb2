"""Runs every job, or those whose module or name holds one of the given words, and prints a Markdown table."""

import argparse
import importlib
import pkgutil
import sys
from collections.abc import Iterator

import benchmarks
from benchmarks.measuring import compare

HEADER = """\
| Job | Peer | Ours | Peer's | Ratio | Target | First use | Later sessions | Our peak | Peer's peak |
|---|---|--:|--:|--:|--:|--:|--:|--:|--:|"""


def seconds(amount: float) -> str:
    return f"{amount * 1000:.3g} ms" if amount < 0.9995 else f"{amount:.3g} s"


def modules() -> Iterator[str]:
    return (found.name for found in pkgutil.iter_modules(benchmarks.__path__) if found.name != "__main__")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*")
    words = parser.parse_args().words or [""]
    faults, reports = 0, []
    print(HEADER)
    for name in modules():
        module = importlib.import_module(f"benchmarks.{name}")
        reports += [
            report for report in getattr(module, "REPORTS", ()) if any(word in name for word in words)
        ]
        for number, job in enumerate(getattr(module, "JOBS", ())):
            if not any(word in f"{name} {job.name}" for word in words):
                continue
            cold, ours, peer = compare(module.__name__, number)
            ratio = peer.median / ours.median
            verdict = "ANSWERS DIFFER" if ours.answer != peer.answer else "missed" * (ratio < job.target)
            faults += bool(verdict)
            cells = [job.name, job.peer_name, seconds(ours.median), seconds(peer.median), f"{ratio:.3g}"]
            cells += [f"{job.target:.3g} {verdict}".strip(), seconds(cold.first), seconds(ours.first)]
            print("|", " | ".join([*cells, f"{ours.peak_mb:,} MB", f"{peer.peak_mb:,} MB"]), "|", flush=True)
    for report in reports:
        print(f"\n{report()}", flush=True)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
