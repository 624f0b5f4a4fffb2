"""Uses an explorer as the browser does, through its messages, without a browser."""

from explorer.widgets.parts import Part


def plain(content):
    return "".join(piece if isinstance(piece, str) else piece["text"] for piece in content)


def _walk(value):
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _walk(item)


class Screen:
    """Parts are named by their label, or given as the Python object."""

    def __init__(self, explorer):
        self.explorer = explorer
        self.sent = []
        explorer.send = self.sent.append

    @property
    def states(self):
        self.explorer._receive({"event": "hello", "view": "test"}, [])
        self.sent.pop()
        return self.explorer._sent

    def _id(self, part):
        if isinstance(part, Part):
            return getattr(part, "rows", part).id if part.kind == "stack" else part.id
        states = self.states
        found = [key for key, state in states.items() if part in (state.get("label"), state["kind"])]
        assert found, f"no {part!r} on screen, only {[state.get('label') for state in states.values()]}"
        return found[0]

    def state(self, part):
        return self.states[self._id(part)]

    def send(self, part, event, *arguments, buffers=()):
        key = self._id(part)
        assert key in self.states, "the part is not on screen"
        message = {"part": key, "event": event, "arguments": list(arguments), "view": "test"}
        self.explorer._receive(message, list(buffers))
        assert "Unexpected" not in self.error, self.error

    def type(self, field, text):
        self.send(field, "change", text)

    def click(self, button):
        self.send(button, "click")

    def choose(self, choice, text):
        self.send(choice, "choose", self.state(choice)["options"].index(text))

    def tab(self, title):
        key = next(key for key, state in self.states.items() if title in state.get("titles", ()))
        self.send(self.explorer._parts[key], "change", title)

    def select(self, rows, position):
        self.send(rows, "select", position, position)

    def follow(self, text, within=None):
        """Click the first link, or item of an opened menu, that reads `text`."""
        for key, state in self.states.items():
            for piece in _walk(state) if within is None or key == self._id(within) else ():
                if isinstance(piece, dict) and piece.get("text") == text and "action" in piece:
                    return self.send(self.explorer._parts[key], "action", piece["action"])
        raise AssertionError(f"no link reads {text!r}")

    def menu(self, menu, item):
        self.send(menu, "open")
        self.follow(item, within=menu)

    def rows(self, rows):
        """The rows in view, each a dict of the text in its cells."""
        state = self.state(rows)
        names = [column["name"] for column in state["columns"]]
        lines = state["lines"][state["top"] - state["start"] :][: state["height"]]
        return [dict(zip(names, map(plain, line["cells"]), strict=True)) for line in lines]

    @property
    def error(self):
        """The messages in the banner, in place of answers and under fields."""
        states = self.states
        notices = [state["value"] for state in states.values() if state.get("style") == "error"]
        fields = [state["error"] for state in states.values() if "error" in state]
        return "".join(map(plain, [*notices, *fields]))

    @property
    def text(self):
        """Every string on screen, for checks of what is said."""
        found = (item for item in _walk(self.states) if isinstance(item, list))
        contents = (
            item
            for item in found
            if all(isinstance(p, str) or (isinstance(p, dict) and "text" in p) for p in item)
        )
        return "\n".join(filter(None, map(plain, contents)))
