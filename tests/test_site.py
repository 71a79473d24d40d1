"""The static site, built from the real lessons and manual."""

import re
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from course_utils.classroom.markdown import PageRenderer
from course_utils.classroom.notebook_files import read_notebook
from course_utils.classroom.site import build_site
from course_utils.classroom.start import SOURCE, lay_out, material
from course_utils.errors import CourseError


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.links, self.loads, self.anchors = [], [], {""}
        self.text = path.read_text(encoding="utf-8")
        self.feed(self.text)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.anchors.add(found.get("id", ""))
        if address := found.get("href") or found.get("src"):
            (self.links if tag == "a" else self.loads).append(address)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return build_site(tmp_path_factory.mktemp("o livro é") / "site").parent.resolve()


@pytest.fixture(scope="module")
def pages(site):
    return {path: Parsed(path) for path in site.rglob("*.html")}


def test_every_link_leads_somewhere_and_nothing_is_fetched_from_elsewhere(pages):
    for path, page in pages.items():
        assert {urlsplit(address).scheme for address in page.loads} <= {"", "data"}, path
        for link in map(urlsplit, page.links + page.loads):
            if not link.scheme:
                target = (path.parent / unquote(link.path)).resolve() if link.path else path
                assert target.is_file(), f"{path.name}: {link.path}"
                assert not link.fragment or unquote(link.fragment) in pages[target].anchors, (path.name, link)


@pytest.mark.parametrize("file", [f for f in material() if f.suffix == ".ipynb"], ids=lambda f: f.as_posix())
def test_a_notebook_keeps_its_figures_formulas_and_links(file, site, pages):
    cells, page = read_notebook(SOURCE / file).cells, pages[site / file.with_suffix(".html")]
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    figures = sum("image/png" in out.get("data", {}) for cell in cells for out in cell.get("outputs", []))
    assert page.text.count("The figure that the code above draws") == figures
    assert "IPython.core.display" not in page.text, "an output that was not rendered"
    assert len(re.findall(r'<math [^>]*display="block"', page.text)) == prose.count("$$") // 2
    assert not re.findall(r"<m[io]>\\\w+", page.text), "LaTeX that was not understood"
    for link in re.findall(r"\]\(([\w./-]+\.(?:ipynb|md))", prose):
        assert (SOURCE / file.parent / link).resolve().relative_to(SOURCE.resolve()) in material(), link


def test_links_are_renamed_and_those_that_leave_the_site_become_text():
    renderer = PageRenderer("docs/a.md", {"notebooks/1.ipynb": "notebooks/1.html"})
    html = renderer.to_html("[one](../notebooks/1.ipynb#x) [answers](../solutions/1.ipynb) `<b>`")
    assert html.strip() == '<p><a href="../notebooks/1.html#x">one</a> answers <code>&lt;b&gt;</code></p>'


def test_a_students_folder_is_not_written_over(tmp_path):
    lesson, *_ = lay_out(tmp_path)
    lesson.write_text("my work")
    with pytest.raises(CourseError, match="holds other files"):
        build_site(tmp_path)
    assert lesson.read_text() == "my work"


@pytest.mark.slow
def test_reading_in_a_browser(site, page):
    page.goto((site / "index.html").as_uri())
    page.get_by_role("navigation").get_by_role("link", name="00 · Welcome").click()
    page.locator("footer").get_by_role("link", name="01 ·").click()
    expect(page.locator("math[display=block]").first).to_be_visible()
    question = page.locator("main > details").first
    expect(question.locator("p")).to_be_hidden()
    question.locator("summary").click()
    expect(question.locator("p")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
