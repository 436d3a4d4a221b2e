import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.console.plot import plot_of
from emberwatch.journal.pictures import Position
from emberwatch.verdicts import Place


def plot(*places, verdict="clear"):
    return plot_of([Position(n, verdict, Place(*place)) for n, place in enumerate(places)])


@given(st.lists(st.tuples(st.floats(-90, 90), st.floats(-180, 180)), min_size=1, max_size=8))
def test_every_position_is_inside_the_plot(places):
    made = plot(*places)
    assert all(0 < mark.x < made.width and 0 < mark.y < made.height for mark in made.marks)
    assert 60 < made.bar.length <= 200


def test_north_is_up_and_a_metre_is_as_long_either_way():
    corner, north, east = plot((60, 10), (60.01, 10), (60, 10.02)).marks
    assert corner.y - north.y == pytest.approx(east.x - corner.x, abs=2)
    assert corner.y - north.y > 100


def test_the_scale_bar_measures_the_ground():
    made = plot((0, 10), (0.009, 10))  # 1,001 m apart
    assert made.bar.text == "500 m"
    assert made.marks[0].y - made.marks[1].y == pytest.approx(2 * made.bar.length, abs=2)


def test_positions_across_the_date_line_stay_together():
    made = plot((-17, 179.99), (-17, -179.99))
    assert made.marks[0].x < made.marks[1].x
    assert made.bar.text == "200 m"
    assert {"179.990° E", "179.990° W"} <= {text for _, text in made.meridians}


def test_fires_are_drawn_over_clear_pictures():
    positions = [Position(1, "fire", Place(1, 1)), Position(2, "clear", Place(1, 1))]
    assert [mark.verdict for mark in plot_of(positions).marks] == ["clear", "fire"]
