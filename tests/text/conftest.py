"""A small graph of places and people, and ways to read texts against it."""

import itertools

import polars as pl
import pytest

import kgweld

EX = "http://example.org/"
PREFIXES = f"""
@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
FIRST = ["Anna", "Boris", "Clara", "Dmitri", "Elena", "Farid"]
LAST = ["Holm", "Okafor", "Varga", "Lindqvist", "Moreau", "Tanaka"]
TOWNS = ["Aldmoor", "Brixen", "Corvale", "Dunwich", "Elsbach", "Fenwick", "Gorsley"]
FIRMS = ["Nortex", "Quillon", "Ravenco", "Solvia", "Tessaro"]


@pytest.fixture
def turtle(tmp_path):
    def write(body):
        path = tmp_path / "graph.ttl"
        path.write_text(PREFIXES + body, encoding="utf-8")
        return path

    return write


@pytest.fixture
def read(turtle):
    """Annotate documents, whose ids are their places, against a graph given as Turtle."""

    def annotate(body, documents, **options):
        texts = pl.DataFrame({"id": map(str, range(len(documents))), "text": documents})
        return kgweld.annotate(turtle(body), texts, **options)

    return annotate


@pytest.fixture(scope="session")
def people():
    """`id`, `name`, `town`, `firm`, `year` and `height` in centimetres."""
    return [
        {
            "id": f"p{n}",
            "name": f"{first} {last}",
            "town": TOWNS[n % len(TOWNS)],
            "firm": FIRMS[n % len(FIRMS)],
            "year": 1940 + n,
            "height": 155 + n,
        }
        for n, (first, last) in enumerate(itertools.product(FIRST, LAST))
    ]


@pytest.fixture(scope="session")
def biographies(people):
    """A graph that has the facts of the first 24 people, and only the names of the others."""
    lines = [f':{town} a :Town ; rdfs:label "{town}" .' for town in TOWNS]
    lines += [f':{firm} a :Firm ; rdfs:label "{firm}" .' for firm in FIRMS]
    lines += [':{id} a :Person ; rdfs:label "{name}" .'.format(**person) for person in people]
    facts = ':{id} :r1 :{town} ; :r2 :{firm} ; :r3 "{year}-03-14"^^xsd:date ; :r4 {height} .'
    return "\n".join([*lines, *(facts.format(**person) for person in people[:24])])
