from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulegate.report import charts, flame


def drawn(chart, style, tag):
    return ElementTree.fromstring(chart.svg).findall(f".//g[@class='series {style}']//{tag}")


def test_bars_are_in_order_to_scale_and_in_their_legends_colour():
    chart = charts.bars("t", ["a", "b"], {"x": [1, 4], "y": [2, None]}, modelled=True)
    (x_style, _), (y_style, _) = chart.legend
    bars = drawn(chart, x_style, "rect") + drawn(chart, y_style, "rect")
    widths = [float(bar.get("width")) for bar in sorted(bars, key=lambda bar: float(bar.get("y")))]
    assert [width / widths[0] for width in widths] == pytest.approx([1, 2, 4], abs=0.01)
    texts = {text.text for text in ElementTree.fromstring(chart.svg).iter("text")}
    assert texts >= {"a", "b", "1.00", "2.00", "4.00"}


@pytest.mark.parametrize("values", [[0], [5], [0, 0], [-3, -3], [1e-9, 2e-9], [4e9, 4e9 + 1]])
def test_flat_and_tiny_series_are_drawn_inside_the_chart(values):
    line = charts.Line("now", list(enumerate(values)), "now", dots=True)
    dots = drawn(charts.lines("t", [line], x_title="x", modelled=False), "now", "circle")
    assert len(dots) == len(values)
    assert all(0 <= float(dot.get("cy")) <= 220 for dot in dots)


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=200), st.integers(4, 50))
def test_thinning_keeps_the_ends_and_the_extremes(values, most):
    points = list(enumerate(values))
    kept = charts.thinned(points, most)
    assert len(kept) <= most + 3
    assert (kept[0], kept[-1]) == (points[0], points[-1])
    assert {min(values), max(values)} <= {value for _, value in kept}


def test_a_flame_graph_counts_callees_and_marks_what_moved():
    frames = flame.frames({"a": 10, "a;b": 60, "a;c": 20, "d": 10}, {"a": 10, "a;b": 30, "a;c": 22})
    assert [(each.depth, each.left, each.width, each.label, each.tone) for each in frames] == [
        (0, 0, 1, "▲all +61.3%", "more"),
        (1, 0, 0.9, "▲a +45.2%", "more"),
        (2, 0, 0.6, "▲b +100%", "more much"),
        (2, 0.6, 0.2, "▼c -9.09%", "less"),
        (1, 0.9, 0.1, "▲d new", "more much"),
    ]


def test_with_no_baseline_nothing_is_tinted():
    assert [(each.label, each.tone) for each in flame.frames({"a": 1}, {})] == [
        ("all", ""),
        ("a", ""),
    ]
    assert flame.frames({}, {"a": 1}) == []
