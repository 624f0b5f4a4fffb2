"""The screen, the frame, the export and the code agree in every tab, whatever the user has done."""

import random

import pytest

from tests.scenes import MODULES
from tests.support.agreement import assert_agrees, assert_filters_as_shown
from tests.support.playing import act, picture, replayed
from tests.support.screen import Screen

pytestmark = pytest.mark.slow

SEEDS = range(4)
ACTIONS = 30


def listed(kind):
    return [f"{subject}-{name}" for subject, module in MODULES.items() for name in getattr(module, kind)]


@pytest.mark.parametrize("scene", listed("SCENES"))
def test_rows_frame_export_and_code_agree_in_every_tab(scene):
    subject, name = scene.split("-", 1)
    screen, variables = MODULES[subject].SCENES[name](), getattr(MODULES[subject], "VARIABLES", {})
    for tab in screen.explorer.tabs:
        screen.tab(tab)
        assert screen.explorer.tab == tab
        assert_agrees(screen, **variables)
        assert_filters_as_shown(screen, **variables)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("play", listed("PLAYS"))
def test_after_any_actions_the_screen_equals_a_new_one_with_the_same_inputs(play, seed):
    subject, name = play.split("-", 1)
    play, generator = MODULES[subject].PLAYS[name], random.Random(seed)
    screen, done = Screen(play.make()), []
    for step in range(1, ACTIONS + 1):
        done.append(act(screen, play, generator))
        if step % 3 == 0:
            assert picture(screen) == picture(replayed(screen, play)), done
            assert_agrees(screen, exports=False, **play.variables)
