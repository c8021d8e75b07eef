import numpy as np
import pytest
from reid_cue_shoe_colour import ShoeColour

from reid_plugins import Observation, Templates
from reid_plugins.testing.checks import CHECKS, check_cue


@pytest.mark.parametrize("check", CHECKS)
def test_conforms(check):
    check_cue("shoe-colour", check)


def figure(coat, shoes, floor):
    crop = np.full((128, 64, 3), floor, np.uint8)
    crop[:112, 16:48], crop[114:126, 22:42] = coat, shoes
    return Observation(crops=[crop])


def test_the_shoes_count_and_neither_coat_nor_floor():
    red, blue, cue = (200, 30, 30), (30, 30, 200), ShoeColour()
    figures = figure(red, red, 90), figure(blue, red, 180), figure(red, blue, 90)
    templates = Templates(cue.describe(figures))
    _, same_shoes, same_coat = cue.compare(templates, templates)[0]
    assert same_shoes > 0.9 > 0.1 > same_coat
