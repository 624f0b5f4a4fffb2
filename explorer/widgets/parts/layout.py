"""Parts that arrange other parts."""

from collections.abc import Callable, Mapping, Sequence

from explorer.core.errors import one_of
from explorer.widgets.parts.part import Part, State


class Stack(Part):
    """One above the other, under an optional heading."""

    kind = "stack"

    def __init__(self, *parts: Part, title: str = "") -> None:
        super().__init__()
        self.parts: Sequence[Part] = parts
        self.title = title

    def children(self) -> Sequence[Part]:
        return self.parts

    def state(self) -> State:
        return {"title": self.encode(self.title)}


class Bar(Stack):
    """Controls in a line that wraps."""

    kind = "bar"


class Split(Stack):
    """Two panes side by side, the first taking `share` of the width; stacked when the page is narrow."""

    kind = "split"

    def __init__(self, main: Part, beside: Part, share: float = 0.6) -> None:
        super().__init__(main, beside)
        self.share = share

    def state(self) -> State:
        return {"share": self.share}


class Tabs(Part):
    """`fill(title)` runs before a page is first shown, so that a costly page is filled only when asked for.

    `on_open(title)` runs each time.
    """

    kind = "tabs"

    def __init__(
        self,
        pages: Mapping[str, Part],
        on_open: Callable[[str], object] | None = None,
        *,
        fill: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__()
        self.pages = dict(pages)
        self.current = next(iter(pages))
        self.filled: set[str] = set()
        """Clear this when the pages are out of date."""
        self._opened = on_open
        self._fill = fill

    def fill(self, title: str) -> None:
        if self._fill and title not in self.filled:
            self._fill(title)
            self.filled.add(title)

    def open(self, title: str) -> None:
        self.fill(one_of("the tab", title, self.pages))
        if self._opened:
            self._opened(title)
        self.current = title

    def on_change(self, title: str) -> None:
        self.open(title)

    def children(self) -> Sequence[Part]:
        return [self.pages[self.current]]

    def state(self) -> State:
        return {"titles": list(self.pages), "current": self.current}
