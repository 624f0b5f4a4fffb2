"""Uses an explorer at random, and compares its screen with that of a new one given the same inputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from explorer.widgets.parts import Button, Choice, Input, Menu, Source, Stepper, Table, Toggle
from explorer.widgets.parts.controls import Field
from explorer.widgets.parts.tree import Tree
from tests.support.screen import Screen, _walk, plain

_FILTERS = ["", "", "a", "e", "1", "no_such_column == 1", "(", "not zzzz"]


@dataclass
class Play:
    make: Callable
    """Returns a new explorer."""
    texts: Mapping[str, Sequence[str]]
    """What may be typed, good and bad, into the field of each label."""
    avoided: Sequence[str] = ()
    """The labels of buttons, menus and links that run programs or keep a history."""
    carry_over: Callable = lambda used, fresh: None
    """Given two `Screen`s, repeats on the second those inputs that no field or table holds."""
    variables: Mapping[str, object] = field(default_factory=dict)


def _parts(screen, kind):
    return [part for part in screen.explorer._root.on_screen() if isinstance(part, kind)]


def act(screen, play, random):
    """Do one thing that a user could, and return what it was."""
    view = screen.explorer
    avoided = {"Export", "Paste", *play.avoided}
    has_tabs = view.tab_area in view._root.on_screen()
    groups = [[(view.tab_area, "change", title) for title in view.tabs] if has_tabs else []]
    groups.append(
        [(p, "change", text) for p in _parts(screen, Input) for text in play.texts.get(p.label, ())]
    )
    groups.append(groups[-1])
    groups.append([(p, "choose", n) for p in _parts(screen, Choice) for n in range(len(p.options))])
    groups.append([(p, "change", not p.value) for p in _parts(screen, Toggle) if p.label not in avoided])
    groups.append([(p, "click") for p in _parts(screen, Button) if p.enabled and p.label not in avoided])
    groups.append([(p, "open") for p in _parts(screen, Menu) if p.label not in avoided])
    groups.append([(p, "go", random.randrange(5)) for p in _parts(screen, Stepper)])
    for table in _parts(screen, Table):
        rows = table.rows
        places, columns = range(min(rows.count(), 8)), range(len(rows.columns))
        groups.append([(rows, "select", place, 0) for place in places])
        groups.append([(rows, "sort", column) for column in columns])
        if table.box in view._root.on_screen():
            groups.append([(table.box, "change", text) for text in _FILTERS])
    groups.append(
        [link for key in screen.states for link in _links(screen, view._parts[key], avoided, False)]
    )
    part, *event = random.choice(random.choice([group for group in groups if group]))
    screen.send(part, *event)
    if event == ["open"] and (items := _links(screen, part, avoided, True)):
        part, *event = random.choice(items)
        screen.send(part, *event)
    return (view.tab, getattr(part, "label", part.kind), *event)


def _links(screen, part, avoided, in_menu):
    if isinstance(part, Menu) != in_menu:
        return []
    pieces = (piece for piece in _walk(screen.explorer._sent.get(part.id)) if isinstance(piece, dict))
    return [(part, "action", p["action"]) for p in pieces if "action" in p and p.get("text") not in avoided]


def replayed(used, play):
    """Return the screen of a new explorer that is given, once each, the inputs that `used` now holds."""
    fresh = Screen(play.make())
    source = used.explorer.source
    if source.text is not None:
        fresh.explorer.source.paste_area.visible = True
        fresh.type(fresh.explorer.source.paste_area, source.text)
    elif source.path is not None:
        fresh.explorer.load(source.path)
    if used.explorer._body.visible and fresh.explorer._body.visible:
        fresh.explorer.tab = used.explorer.tab
    play.carry_over(used, fresh)
    # One input can bring another on screen.
    for _ in range(3):
        for kind, repeat in ((Field, _repeat_field), (Table, _repeat_table), (Stepper, _repeat_step)):
            for part in _parts(used, kind):
                twins = [p for p in _parts(fresh, type(part)) if _name(p) == _name(part)]
                number = [p for p in _parts(used, type(part)) if _name(p) == _name(part)].index(part)
                if number < len(twins):
                    repeat(fresh, part, twins[number])
    return fresh


def _name(part):
    return getattr(part, "label", part.kind)


def _is_command(part):
    return isinstance(part, Input) and not part.live and part._changed is not None


def _repeat_field(fresh, field, twin):
    if twin.value != field.value and not _is_command(field):
        fresh.send(twin, "change", field.value)


def _repeat_table(fresh, table, twin):
    with fresh.explorer._changing():
        if twin._sorting != table._sorting:
            twin._sorting = table._sorting
            twin.set_filter(twin.box.value)
        label = table.selected and table.selected.id
        if label is None or twin.has(label):
            twin.select(label)
        fresh.explorer._settle()


def _repeat_step(fresh, stepper, twin):
    if twin.index != stepper.index:
        fresh.send(twin, "go", stepper.index)


def picture(screen):
    """What the screen says, apart from scrolling, open nodes, and the outcome of commands."""
    view = screen.explorer
    ignored = {view._banner, *(table._note for table in _parts(screen, Table))}
    ignored |= {part for source in _parts(screen, Source) for part in source.tools.parts}
    ignored |= set() if view.source.text is not None else {view.source.paste_area}
    lines = []
    for part in view._root.on_screen():
        if part in ignored or _is_command(part) or isinstance(part, Menu | Button):
            continue
        state = screen.states[part.id]
        if state["kind"] == "rows":
            chosen = None if part.position is None else part.page(part.position, part.position + 1).index[0]
            count = None if isinstance(part, Tree) else part.count()
            first = part.lines(0, min(part.count(), 1 if isinstance(part, Tree) else 8))
            rows = [[plain(cell) for cell in line["cells"]] for line in first]
            state = {"rows": rows, "count": count, "chosen": chosen, "columns": state["columns"]}
            state["empty"] = None if rows else part.empty
        elif state["kind"] == "grid":
            # A box ends in the number of its action.
            state = state | {"rows": [[label, [box[:-1] for box in boxes]] for label, boxes in state["rows"]]}
        elif state["kind"] == "bytes":
            state = {key: state.get(key) for key in ("count", "lit")}
        lines.append((_name(part), _without_numbering(state)))
    return lines


def _without_numbering(value):
    if isinstance(value, dict):
        hidden = ("action", "children", "focus", "contents")
        return {key: _without_numbering(item) for key, item in value.items() if key not in hidden}
    return [_without_numbering(item) for item in value] if isinstance(value, list | tuple) else value
