"""The constraints on each property: its datatype, the range of its values, and its cardinality."""

import polars as pl

from kgweld.graph import Kind
from kgweld.graph.model import LINK
from kgweld.schema.elements import PROPERTY, term
from kgweld.schema.methods.job import Job

# The cardinality that stands for no limit.
MANY = 10

# Each of XML Schema's datatypes is within the next.
_NESTINGS = (
    "byte short int long integer decimal double",
    "unsignedByte unsignedShort unsignedInt unsignedLong nonNegativeInteger integer decimal double",
    "positiveInteger nonNegativeInteger integer decimal double",
    "negativeInteger nonPositiveInteger integer decimal double",
    "float double",
    "gYear gYearMonth date dateTime",
    "dateTimeStamp dateTime",
    "NCName Name token normalizedString string",
    "language token normalizedString string",
    "anyURI string",
    "langString string",
    "PlainLiteral string",
)
_WIDER = {name: chain[place:] for chain in map(str.split, _NESTINGS) for place, name in enumerate(chain)}
_OBSERVED = dict.fromkeys(("number", "latitude", "longitude"), "decimal") | {
    "url": "anyURI",
    **{kind: kind for kind in ("date", "time", "duration", "boolean")},
}
# Ranges leave out this share of the values at each end, and alphabets the characters rarer than this.
_OUTLIERS, _RARE = 0.02, 0.02
_SAMPLE, _LONGEST = 2000, 200


def wider_datatypes(datatype: pl.Expr) -> pl.Expr:
    """A list of each datatype and those that it is within, the widest last."""
    return datatype.replace_strict(_WIDER, default=pl.concat_list(datatype), return_dtype=pl.List(pl.String))


def read_profiles(job: Job) -> pl.DataFrame:
    """`element`, `datatype`, `least`, `most`, and where it has values: `low` and `high` (on a signed
    logarithmic scale), `shortest`, `longest` and `alphabet`."""
    ontologies = job.ontologies
    properties = job.matchable(job.terms.filter(kind=PROPERTY)).rename({"term": "property"})
    declared = (
        ontologies.datatypes.select("element", declared_type=pl.col("datatype").str.extract(r"#(\w+)$"))
        .filter(pl.col("declared_type") != "Literal")
        .unique("element", keep="first")
    )
    # Within a class every restriction holds. Over all classes, the loosest does.
    counted = (
        ontologies.restrictions.group_by("element", "property")
        .agg(pl.max("least"), pl.min("most"))
        .group_by(element="property")
        .agg(pl.min("least"), pl.max("most"))
    )
    key = ["source", "property"]
    found = properties.join(declared, on="element", how="left").join(counted, on="element", how="left")
    found = found.join(_usage(job), on=key, how="left").join(_observed(job), on=key, how="left")
    links = pl.when((pl.col("family") == "object") | pl.col("links")).then(pl.lit(LINK))
    single = pl.when(pl.col("element").is_in(ontologies.functional.implode()) | pl.col("single")).then(1)
    least = pl.col("least").fill_null(0).clip(0, MANY)
    return found.select(
        *("element", "low", "high", "shortest", "longest", "alphabet"),
        datatype=pl.coalesce("declared_type", links, "observed_type"),
        least=least,
        most=pl.coalesce("most", single, MANY).clip(least, MANY),
    )


def _usage(job: Job) -> pl.DataFrame:
    graph = job.ontologies.graph
    stated = graph.statements.select(
        "source", "subject", property="predicate", link=term(graph, "object", "kind") != Kind.LITERAL
    )
    return stated.group_by("source", "property").agg(
        links=pl.col("link").mean() > 0.5, single=pl.n_unique("subject") >= (1 - _OUTLIERS) * pl.len()
    )


def _observed(job: Job) -> pl.DataFrame:
    key = ["source", "property"]
    cells = job.extents.cells
    number, length = pl.col("number").filter(pl.col("number").is_finite()), pl.col("item").str.len_chars()
    ranges = cells.group_by(key).agg(
        low=number.quantile(_OUTLIERS).arcsinh(),
        high=number.quantile(1 - _OUTLIERS).arcsinh(),
        shortest=length.quantile(_OUTLIERS),
        longest=length.quantile(1 - _OUTLIERS),
        whole=(number == number.round()).all(),
    )
    spread = pl.int_range(pl.len()) % (pl.len() // _SAMPLE + 1) == 0
    characters = pl.col("item").str.head(_LONGEST).str.split("").list.unique()
    alphabets = (
        cells.filter(spread.over(key))
        .select(*key, size=pl.len().over(key), character=characters)
        .explode("character")
        .filter(pl.len().over(*key, "character") >= _RARE * pl.col("size"))
        .group_by(key)
        .agg(alphabet=pl.col("character").unique())
    )
    kind = pl.col("kind").cast(pl.String)
    observed = pl.when((kind == "number") & pl.col("whole")).then(pl.lit("integer"))
    return (
        ranges.join(alphabets, on=key, how="left")
        .join(job.values().columns["source", "property", "kind"], on=key)
        .with_columns(observed_type=observed.otherwise(kind.replace_strict(_OBSERVED, default="string")))
        .drop("kind")
    )
