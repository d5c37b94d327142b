"""The manual builds, and what it names is there."""

import re
from importlib.util import find_spec

import lxml.html
from mkdocs.commands.build import build
from mkdocs.config import load_config

from tests.docs.pages import PAGES, ROOT


def test_it_builds_with_no_broken_link_and_loads_nothing_from_another_host(tmp_path):
    config = load_config(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path))
    assert config.strict
    config.plugins.on_startup(command="build", dirty=False)
    build(config)
    loaded = [
        address
        for page in tmp_path.glob("*.html")
        for address in lxml.html.parse(page).xpath("//@src | //link/@href")
    ]
    for sheet in tmp_path.rglob("*.css"):
        loaded += re.findall(r"""(?:url\(|@import )["']?([^"')]*)""", sheet.read_text())
    assert "manual.css" in loaded
    assert [each for each in loaded if re.match(r"(https?:)?//", each)] == []


def test_the_readme_has_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+)\.md", PAGES["README"].read_text()))
    assert linked == set(PAGES) - {"README", "CONTRIBUTING"}


def test_the_modules_and_tests_of_the_papers_exist():
    section = PAGES["architecture"].read_text().split("\n## The five papers\n")[1].split("\n## ")[0]
    assert section.count("\n### ") == 5
    rows = re.findall(r"^\| .* \| (`.*`) \| (`.*`) \|$", section, re.M)
    assert len(rows) == section.count("\n| ") - 2 * 5
    for modules, tests in rows:
        for module in re.findall("`(.*?)`", modules):
            assert find_spec(f"fyke.{module}"), module
        for file, name in re.findall(r"`([^`:]*)(?:::(\w+))?`", tests):
            path = ROOT / "tests" / file
            assert path.exists(), file
            assert not name or f"def {name}(" in path.read_text(), name


def test_the_metrics_to_watch_exist():
    source = (ROOT / "src/fyke/server/metrics.py").read_text()
    names = re.findall(r"`fyke_(\w+?)(?:_total)?`", PAGES["operating"].read_text())
    assert names and [name for name in names if f'"{name}"' not in source] == []
