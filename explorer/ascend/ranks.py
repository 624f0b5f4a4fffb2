"""Which kernel each core of a report ran. The name follows the lines of all its cores, among other ranks'."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple


class Device(NamedTuple):
    chip: int
    die: int | None

    def may_have(self, device_id: int | None) -> bool:
        """Tell whether a process that sees all devices may call this one so. Each die has an id."""
        return device_id in (self.chip, 2 * self.chip + (self.die or 0))


@dataclass(eq=False, kw_only=True)
class Core:
    """Where in a report a core stands, and whose it is."""

    line: int
    process: str | None
    device: Device | None = None
    serial: int | None = None
    """The cores of one failure share it."""
    kernel_names: tuple[str, ...] = ()
    """In a compiled graph the first is a node's, and the function's follows."""


class KernelName(NamedTuple):
    line: int
    process: str | None
    device_id: int | None
    names: tuple[str, ...]


Event = Core | KernelName


def name_cores(events: Sequence[Event]) -> None:
    """Give each core the kernel that is named for its process and device, if one is."""
    # Some logs mark only the first line of a process's report, and then the devices tell the ranks apart.
    marked = {event.process for event in events if isinstance(event, KernelName)}
    is_marked = None not in marked and len({event.process for event in events} - {None}) > 1
    by_process = defaultdict(list)
    for event in events:
        by_process[event.process if is_marked else None].append(event)
    for own in by_process.values():
        for on_device in _by_device(own):
            _name_in_order(on_device)
    _share_processes([event for event in events if isinstance(event, Core)])


def _by_device(events: list[Event]) -> list[list[Event]]:
    """A `device_id` counts the devices that its process may see, so it need not be the chip's number."""
    devices = {event.device for event in events if isinstance(event, Core)}
    known = sorted(filter(None, devices), key=lambda device: (device.chip, device.die or 0))
    ids = sorted({e.device_id for e in events if isinstance(e, KernelName) and e.device_id is not None})
    # Hiding some devices from a process keeps the order of the others.
    in_order = dict(zip(ids, known, strict=True)) if len(ids) == len(known) else {}
    own = {number: next((d for d in known if d.may_have(number)), None) for number in ids}
    grouped: dict[Device | None, list[Event]] = defaultdict(list)
    waiting: set[Device | None] = set()
    for event in events:
        if isinstance(event, Core):
            grouped[event.device].append(event)
            waiting.add(event.device)
            continue
        alone = list(waiting or devices) if len(waiting or devices) == 1 else []
        if event.device_id is None or not known:
            owners = alone
        elif in_order:
            owners = [in_order[event.device_id]]
        elif alone and (len(ids) < len(known) or not any(own.values())):
            owners = alone
        else:
            owners = [device] if (device := own[event.device_id]) else []
        for owner in owners:
            grouped[owner].append(event)
            waiting.discard(owner)
    return list(grouped.values())


def _name_in_order(events: list[Event]) -> None:
    """Each run of cores takes the names after it, or those before it if the device's lines start with one."""
    runs = [list(run) for _, run in groupby(events, key=lambda event: isinstance(event, Core))]
    step = -1 if isinstance(events[0], KernelName) and len(runs) == 2 else 1
    for at, run in enumerate(runs):
        cores = [event for event in run if isinstance(event, Core)]
        beside = runs[at + step] if cores and at + step < len(runs) else []
        names = list(dict.fromkeys(event.names for event in beside if isinstance(event, KernelName)))
        serials = list(dict.fromkeys(core.serial for core in cores))
        by_serial = dict(zip(serials, names, strict=True)) if len(serials) == len(names) else {}
        for core in cores:
            core.kernel_names = names[0] if len(names) == 1 else by_serial.get(core.serial, ())


def _share_processes(cores: list[Core]) -> None:
    """A core on a line with no mark belongs to the process of the earlier cores of its failure."""
    processes: dict[tuple[Device | None, int | None], str | None] = {}
    for core in cores:
        failure = core.device, core.serial
        core.process = processes[failure] = core.process or processes.get(failure)
