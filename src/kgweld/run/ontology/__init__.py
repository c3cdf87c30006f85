"""What a job does with its sources' axioms: join by keys, part and overrule what contradicts, and infer.

The reasoner is imported only by jobs that have use for it.
"""

import polars as pl

from kgweld.alignment.constraints.certain import BANNED, DECIDED_DIFFERENT, RULE_DIFFERS
from kgweld.graph import Graph
from kgweld.graph.vocabulary import OWL, RDFS, local_name

# The bases of pairs of records, besides those of the aligner.
KEY, CONTRADICTION = "key", "contradiction"
FORBIDDEN = (BANNED, DECIDED_DIFFERENT, RULE_DIFFERS, CONTRADICTION)
KEPT_APART, OVERRULED, TIED, STANDS = "kept apart", "overruled", "unresolved", "stands"

# A row for each statement that a contradiction rests on.
CONTRADICTIONS = pl.Schema(
    {
        "contradiction": pl.UInt32,
        **dict.fromkeys(
            ("problem", "outcome", "role", "said", "source", "id", "property", "value", "file"), pl.String
        ),
        "line": pl.Int32,
        "rule": pl.String,
    }
)
# The words of OWL that forbid something, make records one, or come with lists.
_BINDING = """
disjointWith AllDisjointClasses complementOf Nothing AllDifferent propertyDisjointWith AllDisjointProperties
IrreflexiveProperty AsymmetricProperty assertionProperty cardinality maxCardinality qualifiedCardinality
maxQualifiedCardinality InverseFunctionalProperty hasKey unionOf intersectionOf oneOf propertyChainAxiom
"""
# Conflict resolution gives a functional property one value, but these can infer a second.
_DERIVING = "subPropertyOf equivalentProperty inverseOf SymmetricProperty TransitiveProperty hasValue"


def binds(graph: Graph) -> bool:
    """Whether the sources have axioms that a fused graph could break. A mere hierarchy cannot be broken."""
    iris = graph.terms["text"]
    words = set(map(local_name, iris.filter(iris.str.starts_with(RDFS) | iris.str.starts_with(OWL))))
    return bool(
        words & set(_BINDING.split()) or ("FunctionalProperty" in words and words & set(_DERIVING.split()))
    )
