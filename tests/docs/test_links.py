from pathlib import Path
from urllib.parse import unquote, urlsplit

DOCS = Path(__file__).parents[2] / "docs"


def targets(page):
    """The file and the anchor of each link that stays in the repository."""
    parts = [urlsplit(unquote(link)) for link in page.links()]
    return [
        ((page.path.parent / part.path).resolve() if part.path else page.path, part.fragment)
        for part in parts
        if not part.scheme
    ]


def test_every_link_and_anchor_resolves(page, page_at):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in targets(page)
        if not path.exists() or (anchor and anchor not in page_at(path).anchors())
    ]
    assert not broken


def test_the_index_lists_every_page(page_at):
    index = page_at("docs/README.md")
    listed = {path for path, _ in targets(index)} | {index.path}
    assert not set(DOCS.rglob("*.md")) - listed
