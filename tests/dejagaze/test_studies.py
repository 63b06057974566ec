import polars as pl
import pytest
from matplotlib.figure import Figure

import dejagaze


def test_load_gives_frames_with_the_fixations_that_the_command_finds(cohort):
    study = dejagaze.load(cohort)
    assert study.viewings["lost_share"].is_between(0, 1).all()
    assert study.fixations.equals(dejagaze.fixations(cohort))
    klami = dejagaze.load(cohort, detector="klami").fixations
    assert klami.equals(dejagaze.fixations(cohort, detector="klami"))


def test_a_scanpath_is_drawn_over_its_picture_with_y_downwards(cohort):
    study = dejagaze.load(cohort)
    axes = Figure().subplots()

    figure = dejagaze.plot_scanpath(study, "sim02", 3, axes=axes)

    own = study.fixations.filter(pl.col("participant") == "sim02", pl.col("trial") == 3)
    assert figure is axes.figure
    assert list(map(tuple, axes.lines[0].get_xydata()[::-1])) == own.select("x", "y").rows()
    assert axes.get_ylim() == (study.screen.height_px, 0)
    assert len(axes.images) == 1
    assert "simulated" in axes.get_title()


@pytest.mark.parametrize(
    ("participant", "trial", "message"),
    [("sim1", 1, "did you mean 'sim01'"), ("sim01", 99, "no trial 99; choose from 1 to 24")],
)
def test_a_viewing_that_is_not_there_is_named(cohort, participant, trial, message):
    with pytest.raises(dejagaze.InputError, match=message):
        dejagaze.plot_scanpath(cohort, participant, trial)
