import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
OTHER_PAGES = [ROOT / "CHANGELOG.md", ROOT / "benchmarks/data.md"]
PATH = re.compile(
    r"(?<![\w/.-])(?:\.ci|\.github|benchmarks|cmake|csrc|docs|examples|include|plugins|sgpc|tests)/[\w./*-]*"
)


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(examples(page)), page, "exec"), {"__name__": "example"})


@pytest.mark.parametrize("page", PAGES + OTHER_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_paths_that_a_page_names_exist(page):
    """A path starts at the repository's root. A C++ file may be named by the end of its path."""
    text = page.read_text()
    missing = [path for path in PATH.findall(text) if not any(ROOT.glob(path.rstrip("./")))]
    sources = re.findall(r"`([\w./]+\.(?:cpp|hpp|cu))`", text)
    missing += [path for path in sources if not PATH.match(path) and not any((ROOT / "csrc").rglob(path))]
    assert not missing
