import re

import pytest

from scripts import settings_page
from tests.support.processes import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    """Each link's file and anchor, which may be empty."""
    for link in re.findall(r"\]\((?!https?://)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [
        (file.name, anchor)
        for file, anchor in relative_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_counts_as_broken(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# It's `here`\n[a](#its-here) [b](page.md#absent) [c](absent.md)")
    assert broken_links(page) == [("page.md", "absent"), ("absent.md", "")]


def test_the_readme_links_to_every_page():
    readme, *pages = PAGES
    assert set(pages) <= {file for file, _ in relative_links(readme)}


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text() == settings_page.render(), "Run `make docs`."
