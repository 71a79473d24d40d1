"""Jupyter's Markdown as HTML that needs no script and no network: formulas become MathML."""

import posixpath
import re
from collections.abc import Mapping
from html import unescape
from typing import Any
from urllib.parse import unquote, urlsplit

from latex2mathml.converter import convert
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

# The converter lacks \arg; Chromium shrinks a superscript prime to a speck, and misplaces \big brackets.
RESPELLINGS = {r"\\arg\b": r"\\mathrm{arg}", "'": "′", r"\\big\b": ""}


def mathml(latex: str, display: str) -> str:
    for pattern, plainer in RESPELLINGS.items():
        latex = re.sub(pattern, plainer, latex)
    return convert(latex, display=display)


class PageRenderer(IPythonRenderer):
    """Renders the file `source`. `addresses` gives the site's name for each file that is on the site."""

    def __init__(self, source: str, addresses: Mapping[str, str]) -> None:
        super().__init__(escape=False, allow_harmful_protocols=False)
        self.folder, self.addresses = posixpath.dirname(source), addresses
        self.headings: list[tuple[int, str, str]] = []  # level, anchor, text

    def to_html(self, markdown: str) -> str:
        return MarkdownWithMath(renderer=self).render(markdown)

    def inline_math(self, body: str) -> str:
        return mathml(body, "inline")

    def block_math(self, body: str) -> str:
        return mathml(body, "block")

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        words = unescape(re.sub("<[^>]+>", "", text))
        anchor = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")  # as GitHub makes it
        self.headings.append((level, anchor, words))
        return f'<h{level} id="{anchor}">{text}</h{level}>\n'

    def link(self, text: str, url: str, title: str | None = None) -> str:
        parts = urlsplit(url)
        if parts.scheme or not parts.path:
            return super().link(text, url, title)
        address = self.addresses.get(posixpath.normpath(posixpath.join(self.folder, unquote(parts.path))))
        if address is None:  # such as a source file
            return text
        relative = posixpath.relpath(address, self.folder or ".")
        return super().link(text, parts._replace(path=relative).geturl(), title)
