"""Parts that arrange other parts."""

from collections.abc import Mapping, Sequence

from explorer.core.errors import one_of
from explorer.widgets.parts.part import Part, State
from explorer.widgets.parts.tracking import Tracked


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
    """Only the open page is on screen, so only its rules run. A lone page is drawn without a tab."""

    kind = "tabs"
    current = Tracked[str]("")

    def __init__(self, pages: Mapping[str, Part]) -> None:
        super().__init__()
        self.show(pages)

    def show(self, pages: Mapping[str, Part]) -> None:
        """Replace the pages. The open tab stays open if there is still one of its name."""
        self.pages = dict(pages)
        self.current = self.current if self.current in pages else next(iter(pages), "")

    def open(self, title: str) -> None:
        self.current = one_of("the tab", title, self.pages)

    def on_change(self, title: str) -> None:
        self.open(title)

    def children(self) -> Sequence[Part]:
        return [self.pages[self.current]] if self.pages else []

    def state(self) -> State:
        return {"titles": list(self.pages), "current": self.current}
