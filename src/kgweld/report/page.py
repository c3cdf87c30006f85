"""Filling the page's templates."""

import re
from contextlib import suppress

from jinja2 import ChoiceLoader, Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from kgweld.report import contradictions, disputes, inputs, matches
from kgweld.report.subject import Subject
from kgweld.report.wording import counted, estimate, percent, shortened

LONGEST_TEXT = 160


def templates(*packages: str) -> Environment:
    """The report's templates and filters, behind the templates of `packages`."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "kgweld.report")]),
        bytecode_cache=_compiled_templates(),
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
    return environment


def render_report(run: Subject) -> str:
    """The whole page. Its size does not grow with the number of records."""
    page = templates().get_template("report.html")
    tallies = run.tallies or {
        **matches.tally_clusters(run.clusters, run.sources),
        **matches.tally_pairs(run.pairs, run.min_probability),
    }
    return page.render(
        run=run,
        counts=run.counts,
        conflicts=disputes.conflicts(run),
        contradictions=contradictions.cases(run),
        copying=disputes.copying(run),
        trust=disputes.trust(run),
        overlap=matches.overlap(tallies),
        spread=matches.spread(tallies),
        doubtful=matches.doubtful(run, tallies),
        mappings=inputs.mappings(run),
        sources=inputs.sources(run, tallies),
    )


class _Cache(FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _compiled_templates() -> _Cache | None:
    """Compiling takes longer than filling in, so the code is kept in Jinja's private temporary folder."""
    with suppress(OSError, RuntimeError):
        return _Cache(pattern="kgweld-%s.cache")
    return None


def _text(value: object, longest: int = LONGEST_TEXT) -> Markup:
    """Users' text: cut to length, and isolated so that right-to-left script does not reorder its line."""
    # Long headers and IRIs may break after their dots, slashes and underscores.
    pieces = re.split(r"(?<=[^\W\d_][._/])", shortened(str(value), longest))
    return Markup("<bdi>{}</bdi>").format(Markup("<wbr>").join(pieces))
