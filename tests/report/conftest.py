from html.parser import HTMLParser
from pathlib import Path

import pytest


class Page(HTMLParser):
    """A page as a browser would take it apart."""

    def __init__(self, folder, name="report.html"):
        super().__init__()
        self.tags, self._pieces = [], []
        self.source = Path(folder, name).read_text(encoding="utf-8")
        self.feed(self.source)
        self.text = " ".join(" ".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self._pieces.append(data)

    def count(self, name):
        return sum(tag == name for tag, _ in self.tags)

    def assert_inert(self):
        """Nothing on it runs, or asks for another file."""
        assert not {tag for tag, _ in self.tags} & {"script", "img", "iframe", "object", "embed", "form", "image"}
        for _, attributes in self.tags:
            assert not any(name.startswith("on") or name == "src" for name in attributes)
            assert attributes.get("href", "#").startswith(("#", "data:"))
        assert "url(" not in self.source
        assert "@import" not in self.source


@pytest.fixture(scope="session")
def read_page():
    return Page
