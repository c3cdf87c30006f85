"""What is admitted. The facts come in as triples, so that each check is met alone."""

import polars as pl

import kgweld.run.documents.reading

GRAPH = """
:Person owl:disjointWith :Town . :City rdfs:subClassOf :Town .
:bornIn rdfs:domain :Person ; rdfs:range :Town . :knows a owl:ObjectProperty .
:parentOf a owl:AsymmetricProperty . :spouse a owl:FunctionalProperty, owl:ObjectProperty .
:Ann a :Person ; :bornIn :Oslo ; :knows :Bob, :Cyd ; :parentOf :Bob, :Cyd ; :height 170 .
:Bob a :Person ; :bornIn :Rome . :Cyd a :Person . :Dee a :Person . :Eve a :Person .
:Oslo a :Town . :Rome a :Town . :Bern a :City . :Acme a :Firm .
"""


def verdicts(read, triples, **options):
    rows = [
        (*triple.split()[:3], f"Sentence {n}.", f"d{n}", [*triple.split(), "0.9"][3])
        for n, triple in enumerate(triples)
    ]
    given = pl.DataFrame(
        rows, ["subject", "predicate", "object", "sentence", "document", "probability"], orient="row"
    )
    found = read(GRAPH, ["Nothing here."], triples=given, **options).verdicts
    names = pl.concat_str(
        "subject_name", pl.col("predicate").str.extract(r"\w+$", 0), "object_name", separator=" "
    )
    return {
        name: tuple(rest)
        for name, *rest in found.select(names, pl.coalesce("check", "status"), "reason").rows()
    }


def test_each_check_gives_its_reason(read):
    expected = {
        "Ann bornIn Oslo": "known",
        "Ann height 170": "known",
        "Ann bornIn Rome": "conflict",
        "Ann height 182": "conflict",
        "Ann knows Dee": "accepted",
        "Cyd bornIn Bern": "accepted",
        "Dee bornIn Acme": "ontology",
        "Bob parentOf Ann": "ontology",
        "Bob height Rome": "ontology",
        "Bob admires Ann": "ontology",
    }
    found = verdicts(read, [*expected, *["Ann bornIn Rome 1"] * 5, "Bob knows Eve 0.2"])
    assert {fact: found[fact][0] for fact in found} == expected | {"Bob knows Eve": "wording"}
    assert found["Ann bornIn Rome"][1] == 'The graph says Oslo, and "born in" takes one value.'
    assert "Town" in found["Dee bornIn Acme"][1] and "Firm" in found["Dee bornIn Acme"][1]


def test_rival_texts_are_settled_by_their_support_and_a_tie_admits_neither(read):
    found = verdicts(
        read, ["Cyd bornIn Oslo", "Cyd bornIn Oslo", "Cyd bornIn Rome", "Dee spouse Eve", "Dee spouse Bob"]
    )
    assert {fact: found[fact][0] for fact in found} == {
        "Cyd bornIn Oslo": "accepted",
        "Cyd bornIn Rome": "conflict",
        "Dee spouse Eve": "conflict",
        "Dee spouse Bob": "conflict",
    }


def test_of_two_new_facts_that_contradict_the_less_likely_goes(read):
    found = verdicts(read, ["Dee parentOf Eve 0.95", "Eve parentOf Dee 0.7"])
    assert (found["Dee parentOf Eve"][0], found["Eve parentOf Dee"][0]) == ("accepted", "ontology")


def test_the_prior_turns_down_a_doubtful_fact_but_not_a_sure_one(read, monkeypatch):
    def prior(trusted):
        return lambda asked: asked.with_columns(evidence=-3.0, reason=pl.lit("Unlike any other."))

    monkeypatch.setattr(kgweld.run.documents.reading, "graph_prior", prior)
    found = verdicts(read, ["Bob knows Dee 0.6", "Bob knows Eve 0.99"])
    assert found == {"Bob knows Dee": ("prior", "Unlike any other."), "Bob knows Eve": ("accepted", None)}
