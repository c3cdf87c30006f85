"""Blanking out the markup of HTML and Markdown, so that offsets still count the file's own characters."""

import html
import re
from collections.abc import Callable

# Stands for markup inside a line, and is no part of any word.
FILLER = "\u2060"
# Stands for markup that ends a sentence.
BREAK = "\u2029"

_BLOCKS = (
    "address|article|aside|blockquote|body|br|caption|dd|div|dl|dt|figcaption|figure|footer|h[1-6]|head|"
    "header|hr|html|li|main|ol|option|p|pre|section|table|td|th|title|tr|ul"
)
_ATTRIBUTES = r"""(?:[^<>"']|"[^"<]*"|'[^'<]*')*+>"""
_HTML = (
    rf"(?P<block><!--.*?(?:-->|\Z)|<(?P<unread>script|style|nav|svg|template)\b.*?(?:</(?P=unread)\s*>|\Z)"
    rf"|</?(?:{_BLOCKS})\b{_ATTRIBUTES})|</?[a-z!?]{_ATTRIBUTES}|(?P<entity>&#?\w{{1,10}};)"
)
_MARKDOWN = (
    r"(?P<aside>\A---\r?\n.*?\n---|^ {0,3}(?P<fence>```|~~~).*?(?:^ {0,3}(?P=fence)|\Z)"
    r"|^ {0,3}\[[^\]\n]+\]:[^\n]*"
    r"|^[ \t]*(?:[-*+]|\d+[.)])[ \t]|^[ \t|:]*[-=][-=| \t:]{2,}\r?$|\|)"
    r"|^(?P<marks> {0,3}#{1,6} )(?P<heading>[^\n]*\n?)"
    r"|!?\[(?=[^\[\]\n]*\][(\[])|\](?:\((?:[^()\n]|\([^()\n]*\))*+\)|\[[^\[\]\n]*\])"
    r"|^[ \t]*>+|[*`]+|(?<!\w)_+|_+(?!\w)"
)
_FLAGS = re.IGNORECASE | re.DOTALL | re.MULTILINE


def without_html(text: str) -> str:
    return re.sub(_HTML, _blanked, text, flags=_FLAGS)


def without_markdown(text: str) -> str:
    return without_html(re.sub(_MARKDOWN, _blanked, text, flags=_FLAGS))


def _blanked(match: re.Match[str]) -> str:
    found, length = match.groupdict(), len(match[0])
    if found.get("entity"):
        return html.unescape(match[0]).rjust(length, FILLER)
    if found.get("marks"):
        return BREAK * len(found["marks"]) + without_markdown(found["heading"]).replace("\n", BREAK)
    return (BREAK if found.get("block") or found.get("aside") else FILLER) * length


BY_SUFFIX: dict[str, Callable[[str], str]] = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), without_html),
    **dict.fromkeys((".md", ".markdown"), without_markdown),
}
