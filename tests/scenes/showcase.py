from tests.support.playing import Play
from tests.support.screen import Screen
from tests.support.showcase import Decimals, Showcase, numbered_frame, shouted

VARIABLES = {"numbers": numbered_frame(50), "shouted": shouted, "nodes": Decimals()}
SCENES = {"numbers": lambda: Screen(Showcase(50))}
PLAYS = {
    "numbers": Play(
        lambda: Showcase(50),
        {"Most rows": ["", "5", "many"], "Paste": ["abc", "abcd", "what?"], "File": ["no-such-file"]},
        variables=VARIABLES,
    )
}
