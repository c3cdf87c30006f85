"""Filling the page's templates."""

import re

from markupsafe import Markup

from kgweld.report import contradictions, disputes, inputs, matches
from kgweld.report.subject import Subject
from kgweld.report.wording import counted, estimate, percent, shortened

LONGEST_TEXT = 160


def render_report(run: Subject) -> str:
    """The whole page. Its size does not grow with the number of records."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("kgweld.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "n": "{:,}".format,
        "percent": percent,
        "estimate": estimate,
        "text": _text,
        "of": counted,
    }
    return environment.get_template("report.html").render(
        run=run,
        counts=run.counts,
        conflicts=disputes.conflicts(run),
        contradictions=contradictions.cases(run),
        copying=disputes.copying(run),
        trust=disputes.trust(run),
        overlap=matches.overlap(run),
        spread=matches.spread(run),
        doubtful=matches.doubtful(run),
        mappings=inputs.mappings(run),
        sources=inputs.sources(run),
    )


def _text(value: object, longest: int = LONGEST_TEXT) -> Markup:
    """Users' text: cut to length, and isolated so that right-to-left script does not reorder its line."""
    # Long headers and IRIs may break after their dots, slashes and underscores.
    pieces = re.split(r"(?<=[^\W\d_][._/])", shortened(str(value), longest))
    return Markup("<bdi>{}</bdi>").format(Markup("<wbr>").join(pieces))
