"""The README's chart shows the figures that the performance page holds."""

from bench import headline


def test_the_chart_is_drawn_from_the_page():
    table = headline.first_table(headline.PAGE.read_text())
    assert headline.CHART.read_text() == headline.render(table), "run python -m bench.headline"
