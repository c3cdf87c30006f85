"""Terms in two languages, matched by their topics (Wu et al.'s BiBTM and C-BiBTM).

Ours: the paired passages are the user's corpus and not search results with their translations; the model is
fitted by expectation-maximisation; a term's text is its names and definitions, and its context the passages
that name it; and C-BiBTM's topics for each term are fitted after the words' topics, not together with them.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from kgweld.errors import InputError
from kgweld.graph.model import row_number
from kgweld.schema.methods.biterms import Topics, biterms_of, fit_topics
from kgweld.schema.methods.contexts import defining_words
from kgweld.schema.methods.corpus import mentions, paired_passages
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, figure, scored
from kgweld.schema.methods.phrases import phrases, words_of
from kgweld.schema.methods.sets import Sets, union
from kgweld.schema.ontology.model import ancestors
from kgweld.sparse.arrays import Sparse

_MOST_PASSAGES = 50_000
_CONTEXT = 0.5
_LEAST_SHARE = 0.01
_CANDIDATES, _MAIN_TOPICS = 3, (2, 3, 5)
# The prior chance that a biterm of a term's text takes its topic from each kind of kin, or from none.
_PARENT, _CHILDREN, _COMPANY, _ALONE = 0.3, 0.2, 0.1, 0.4
_LEVELS, _ROUNDS = 3, 3


@dataclass(frozen=True)
class _Fitted:
    """`biterms` are of each term's own text, `named` the passages that name it, `context` their topics."""

    model: Topics
    vocabulary: pl.DataFrame
    biterms: pl.DataFrame
    named: Sparse
    context: Sparse


def bibtm(job: Job, given: pl.DataFrame, topics: int) -> Measure:
    fitted = _fit(job, topics)
    own = fitted.model.posteriors(fitted.biterms, len(job.terms))
    return _by_topics(job, fitted, _shares(own) + _CONTEXT * fitted.context)


def c_bibtm(job: Job, given: pl.DataFrame, topics: int) -> Measure:
    """A biterm first picks a class, and then a topic from that class's own distribution.

    The class is above or below the one whose text it is in, or is named in the same passages. Else the topic
    is drawn as in BiBTM.
    """
    fitted = _fit(job, topics)
    kin, model = _kin(job, fitted.named), fitted.model
    classes = np.zeros_like(fitted.context)
    for _ in range(_ROUNDS):
        priors = kin @ classes + _ALONE * model.shares
        classes = _shares(model.posteriors(fitted.biterms, len(job.terms), priors))
    return _by_topics(job, fitted, classes + _CONTEXT * fitted.context)


def _fit(job: Job, topics: int) -> _Fitted:
    said = pl.concat([words_of(job.names), defining_words(job.definitions)])
    said = said.with_columns(source=job.of("item", "source"))
    texts = _passages(job, said)
    words = words_of(texts.with_columns(element=row_number())).select(
        "feature", text=pl.lit(texts["text"]).gather("item"), source=pl.lit(texts["source"]).gather("item")
    )
    key = ["source", "feature"]
    vocabulary = words[key].unique().sort(key).with_columns(word=row_number())
    in_corpus = biterms_of(words.join(vocabulary, on=key)["text", "word"])
    model = fit_topics(in_corpus, vocabulary["source"].to_numpy(), topics)
    found = pl.concat(mentions(job.names.filter(source=n), texts.filter(source=n)) for n in (0, 1))
    passages = len(texts) // 2
    named = _links(found["element"], found["text"], np.ones(len(found)), (len(job.terms), passages))
    context = _shares(named @ _shares(model.posteriors(in_corpus, passages)))
    own = biterms_of(said.join(vocabulary, on=key).select("word", text="item")["text", "word"], alone=True)
    return _Fitted(model, vocabulary, own, named, context)


def _passages(job: Job, said: pl.DataFrame) -> pl.DataFrame:
    """`text`, `source`, `phrase`. Each column of the corpus goes to the source whose words it has."""
    assert job.corpus is not None
    paired = paired_passages(job.corpus)
    columns = [phrases(column) for column in paired.gather_every(len(paired) // _MOST_PASSAGES + 1)]
    known = np.array(
        [
            [
                said.filter(source=n)["feature"].is_in(column.str.split(" ").explode().implode()).mean()
                for n in (0, 1)
            ]
            for column in columns
        ]
    )
    if known[0, 1] + known[1, 0] > known[0, 0] + known[1, 1]:
        columns, known = columns[::-1], known[::-1]
    for source in np.flatnonzero(known.diagonal() == 0):
        raise InputError(
            f"The corpus has none of the words of {job.ontologies.graph.sources[source].name}.",
            remedy="Give passages in the two sources' languages, on their subject.",
        )
    return pl.concat(
        column.to_frame("phrase").with_columns(text=row_number(), source=pl.lit(source, pl.Int32))
        for source, column in enumerate(columns)
    )


def _kin(job: Job, named: Sparse) -> Sparse:
    """For each term, the prior over the classes that a biterm of its text may be about."""
    shape = len(job.terms), len(job.terms)
    above = ancestors(job.parents, _LEVELS).sort("element", "other")
    upward = _links(above["element"], above["other"], 0.5 ** above["steps"].to_numpy(), shape)
    sources = job.terms["source"].to_numpy()
    company = (named @ named.T).tocoo()
    beside = (sources[company.row] == sources[company.col]) & (company.row != company.col)
    company = _links(company.row[beside], company.col[beside], company.data[beside], shape)
    return _PARENT * _shares(upward) + _CHILDREN * _shares(upward.T) + _COMPANY * _shares(company)


def _by_topics(job: Job, fitted: _Fitted, topics: Sparse) -> Measure:
    """The cosine of the square roots of two topic distributions, which is the mass that they share."""
    shares = _shares(topics)
    item, topic = np.nonzero(shares >= _LEAST_SHARE)
    members = pl.DataFrame({"item": item, "feature": topic, "weight": np.sqrt(shares[item, topic])})
    members = job.matchable(members, "item")
    sets = Sets(job.terms, members)
    sources, words = fitted.vocabulary["source"].to_numpy(), fitted.vocabulary["feature"]
    leading = (words.gather(np.argmax(fitted.model.words * (sources == n)[:, None], axis=0)) for n in (0, 1))
    titles = next(leading) + " / " + next(leading)

    def score(pairs: pl.DataFrame) -> pl.DataFrame:
        main = np.argmax(shares[pairs["left"]] * shares[pairs["right"]], axis=1)
        reason = pl.format(
            'Their topics agree to {}, most in that of "{}".', figure("cosine"), titles.gather(main)
        )
        return scored(sets.compare(pairs).with_columns(confidence="cosine", reason=reason), "meaning")

    return Measure(union(sets.nearest(_CANDIDATES), _leading(job, members).nearest(_CANDIDATES)), score)


def _leading(job: Job, members: pl.DataFrame) -> Sets:
    """Terms by their main topics together. Among very many terms, no one topic is rare enough to look up."""
    ranked = (
        members.sort(-pl.col("weight"), "feature").group_by("item").agg(pl.col("feature").cast(pl.String))
    )
    main = (pl.col("feature").list.head(count).list.sort().list.join(" ") for count in _MAIN_TOPICS)
    return Sets(job.terms, pl.concat(ranked.with_columns(topics) for topics in main))


def _links(rows: object, columns: object, weights: Sparse, shape: tuple[int, int]) -> Sparse:
    return sparse.csr_array((weights.astype(np.float32), (np.asarray(rows), np.asarray(columns))), shape)


def _shares(rows: Sparse) -> Sparse:
    """Each row scaled to a sum of 1, unless it is empty."""
    return sparse.diags_array(1 / np.maximum(rows.sum(axis=1), 1e-30), dtype=np.float32) @ rows
