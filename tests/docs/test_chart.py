from xml.etree import ElementTree

from benchmarks.chart import CHART, bars


def test_the_chart_has_the_figures_of_the_page():
    texts = [each.text for each in ElementTree.parse(CHART).findall(".//{*}text")]
    shown = bars()
    assert len(shown) > 15
    assert [e for e in texts if ", over " in e] == [f"{e.row}, over {e.peer}" for e in shown]
    assert texts[-len(shown) :] == [each.ratio for each in shown]
