"""The scrolling that rows and bytes share: of any number of lines, only those near the top travel."""

from explorer.widgets.parts.part import Part, State


class Window(Part):
    def __init__(self, label: str, height: int, empty: str) -> None:
        super().__init__()
        self.label = label
        self.height = height
        self.empty = empty
        self.top = 0

    def count(self) -> int:
        raise NotImplementedError

    def lines(self, start: int, stop: int) -> list[State]:
        raise NotImplementedError

    def on_scroll(self, top: int) -> None:
        self.top = top

    def scroll_to(self, line: int) -> None:
        """Bring `line` into view, a third of the way down unless it shows already."""
        if not self.top <= line < self.top + self.height:
            self.top = line - self.height // 3

    def state(self) -> State:
        count = self.count()
        self.top = max(0, min(self.top, count - self.height))
        # A screen to either side lets most scrolling be drawn before the kernel answers.
        start, stop = max(0, self.top - self.height), min(count, self.top + 2 * self.height)
        return {
            "label": self.label,
            "count": count,
            "height": max(2, min(self.height, count)),
            "empty": self.empty,
            "top": self.top,
            "start": start,
            "lines": self.lines(start, stop) if count else [],
        }
