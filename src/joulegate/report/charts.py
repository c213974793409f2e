"""Bar and line charts, drawn by pygal as bare SVG that the page's stylesheet colours."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

import pygal  # type: ignore[import-untyped]
from markupsafe import Markup
from pygal.style import Style  # type: ignore[import-untyped]

from joulegate.report.page import Chart

Point = tuple[float, float]

# Narrow, so that its text can be read on a phone. A wide screen shows two abreast.
_WIDTH = 400
_BAR_HEIGHT = 12
_MOST_DOTS = 40
_MOST_POINTS = 400

# lxml, if installed, would give a tree of another kind.
pygal.etree.etree.to_etree()


class Line(NamedTuple):
    name: str
    points: Sequence[Point]
    style: str
    """A class in page.css."""
    dots: bool = False


class Marks(NamedTuple):
    """Upright rules across a chart, with captions above it."""

    name: str
    style: str
    positions: Sequence[float]
    captions: Sequence[tuple[float, str]] = ()


def figure(value: float) -> str:
    """Three figures or more, and never an exponent."""
    places = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(places, 0)}f}"


def bars(
    title: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    *,
    modelled: bool,
    note: str = "",
) -> Chart:
    """For each label, a bar from each of at most three series, with its value."""
    top = max((value or 0 for values in series.values() for value in values), default=0)
    chart = _chart(
        pygal.HorizontalBar,
        height=10 + len(labels) * (len(series) * _BAR_HEIGHT + 10),
        range=(0, 1.08 * top or 1),
        print_values=True,
        print_values_position="top",
        formatter=figure,
        show_x_labels=False,
    )
    # pygal stacks them from the bottom up.
    chart.x_labels = list(labels)[::-1]
    styles = {1: ["bar-1"], 2: ["bar-2", "bar-0"]}.get(len(series), ["bar-0", "bar-1", "bar-2"])
    for name, values in series.items():
        chart.add(name, list(values)[::-1])
    legend = list(zip(styles, series, strict=True)) if len(series) > 1 else []
    return Chart(title, _svg(chart, title, styles), legend, modelled, note)


def lines(
    title: str,
    series: Sequence[Line],
    *,
    x_title: str,
    modelled: bool,
    x_labels: Mapping[float, str] | None = None,
    marks: Sequence[Marks] = (),
    most_points: int = _MOST_POINTS,
    decades: Callable[[float], str] | None = None,
    note: str = "",
) -> Chart:
    """With `decades` to label its powers of ten, the upright axis is logarithmic."""
    if decades:  # pygal's own has no ticks below 1
        series = [
            line._replace(points=[(x, math.log10(y)) for x, y in line.points]) for line in series
        ]
    xs, ys = zip(*(point for line in series for point in line.points), strict=True)
    # A flat line stays flat, rather than having its last digit fill the chart.
    margin = max((max(ys) - min(ys)) * 0.05, abs(max(ys)) * 0.005) or 1
    chart = _chart(
        pygal.XY,
        height=220,
        margin_top=18,
        x_title=x_title,
        range=(min(ys) - margin, max(ys) + margin),
        xrange=(min(xs), max(xs)) if max(xs) > min(xs) else (xs[0] - 1, xs[0] + 1),
        dots_size=2.5,
    )
    if decades:
        low, high = math.floor(min(ys) - 0.05), math.ceil(max(ys))
        chart.range = low, high
        chart.y_labels = [{"value": n, "label": decades(10.0**n)} for n in range(low, high + 1)]
    if x_labels:
        chart.x_labels = [{"value": x, "label": label} for x, label in x_labels.items()]
    for line in series:
        dots = line.dots and len(line.points) <= _MOST_DOTS
        chart.add(line.name, thinned(line.points, most_points), show_dots=dots)
    marks = [each for each in marks if each.positions]
    chart.add_xml_filter(_marker(chart, marks))
    legend = [(each.style, each.name) for each in (series if len(series) > 1 else [])]
    legend += [(each.style, each.name) for each in marks]
    styles = [line.style for line in series]
    return Chart(title, _svg(chart, title, styles), legend, modelled, note)


def scatter(
    title: str, series: Sequence[Line], *, x_title: str, modelled: bool, note: str = ""
) -> Chart:
    """Points with no line between them. Later series are drawn over earlier ones."""
    xs, ys = zip(*(point for each in series for point in each.points), strict=True)
    chart = _chart(
        pygal.XY, height=220, x_title=x_title, stroke=False, xrange=_around(xs), range=_around(ys)
    )
    for each in series:
        chart.add(each.name, list(each.points), dots_size=4)
    legend = [(each.style, each.name) for each in series]
    return Chart(title, _svg(chart, title, [each.style for each in series]), legend, modelled, note)


def _around(values: Sequence[float]) -> Point:
    margin = (max(values) - min(values)) * 0.05 or 1
    return min(values) - margin, max(values) + margin


def thinned(points: Sequence[Point], most: int) -> list[Point]:
    """About `most` points that keep the ends and every stretch's lowest and highest."""
    if len(points) <= most:
        return list(points)
    stride = math.ceil(2 * len(points) / most)
    kept = {0, len(points) - 1}
    for start in range(0, len(points), stride):
        stretch = sorted(range(len(points))[start : start + stride], key=lambda n: points[n][1])
        kept |= {stretch[0], stretch[-1]}
    return [points[n] for n in sorted(kept)]


def _chart(kind: Any, **settings: Any) -> Any:
    return kind(
        width=_WIDTH,
        margin=4,
        margin_right=24,
        spacing=6,
        show_legend=False,
        min_scale=2,
        max_scale=6,
        truncate_label=-1,
        value_formatter=_tick,
        x_value_formatter=_tick,
        style=Style(label_font_size=12, title_font_size=12, value_font_size=10),
        css=(),
        js=(),
        **settings,
    )


def _tick(value: float) -> str:
    return f"{value:,.6f}".rstrip("0").removesuffix(".")


def _marker(
    chart: Any, marks: Sequence[Marks]
) -> Callable[[ElementTree.Element], ElementTree.Element]:
    """pygal has no upright rules, but its filters can add to a chart in its coordinates."""

    def draw(root: ElementTree.Element) -> ElementTree.Element:
        group = ElementTree.SubElement(chart.nodes["plot"], "g", {"class": "marks"})
        for each in marks:
            columns = sorted({round(chart.view.x(x)) for x in each.positions})
            path = "".join(f"M{x} 0v{chart.view.height:.0f}" for x in columns)
            ElementTree.SubElement(group, "path", {"class": each.style, "d": path})
            for x, caption in each.captions:
                place = {"x": f"{chart.view.x(x):.1f}", "y": "-4"}
                ElementTree.SubElement(group, "text", place).text = caption
        return root

    return draw


def _svg(chart: Any, title: str, styles: Sequence[str]) -> Markup:
    """The drawing without the scripts, styles and tooltip data that pygal puts in every chart."""
    root = chart.render_tree()
    root.attrib = {"viewBox": root.get("viewBox"), "role": "img", "aria-label": title}
    for node in reversed(list(root.iter())):
        node[:] = [child for child in node if _is_drawn(child)]
        if serie := re.match(r"series serie-(\d+)", node.get("class", "")):
            node.set("class", f"series {styles[int(serie[1])]}")
        for name in {"d", "x", "y", "cx", "cy", "width", "height"} & node.attrib.keys():
            node.set(name, re.sub(r"(\.\d)\d+(?![\de])", r"\1", node.get(name)))
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _is_drawn(node: ElementTree.Element) -> bool:
    if node.tag == "g":
        return len(node) > 0 and node.get("class") != "tooltip"
    return node.tag in ("path", "rect", "circle", "text") and node.get("class") != "background"
