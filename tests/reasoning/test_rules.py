"""Users' Datalog."""

import pytest

from kgweld import InputError, reason

FAMILY = ":ann :parent :bob . :bob :parent :cy ; :brother :dan . :eve :parent :bob ."


@pytest.mark.parametrize(
    "rules",
    [
        "?x :uncle ?z :- ?x :parent ?y, ?y :brother ?z .",
        ":uncle(?x,?z):-:parent(?x,?y),:brother(?y,?z).",
        "% a comment\r\n[?x, :uncle, ?X] :- [?x, :parent, ?y],\r\n  [?y, <http://e/brother>, ?X] . # another",
        "PREFIX e: <http://e/>\nvia(?x, ?y, ?z) :- ?x e:parent ?y, ?u :brother ?z, ?u = ?y ."
        " ?x :uncle ?z :- via(?x, ?y, ?z) .",
    ],
)
def test_every_way_to_write_a_rule(inferred, triples, rules):
    assert inferred(FAMILY, rules) == set(triples("ann uncle dan; eve uncle dan"))


def test_rules_and_the_profile_feed_each_other(inferred, triples):
    rules = ":Elder(?z) :- ?x :kin ?z, ?z :parent :cy . :Elder rdfs:subClassOf :Wise ."
    text = FAMILY + ":parent rdfs:subPropertyOf :kin ."
    assert set(triples("bob a Elder; bob a Wise")) < inferred(text, rules)
    assert inferred(text, rules, profile="none") == set(triples("Elder rdfs:subClassOf Wise"))


@pytest.mark.parametrize(
    "step", ["?x :above ?y, ?y :above ?z", "?y :above ?z, ?x :above ?y", "?x :on ?y, ?y :above ?z"]
)
def test_recursion_reaches_every_pair(inferred, step):
    chain = "".join(f":n{n} :on :n{n + 1} ." for n in range(20)) + ":n20 :on :n15 ."
    assert (
        len(inferred(chain, f"?x :above ?y :- ?x :on ?y . ?x :above ?z :- {step} ."))
        == sum(range(6, 21)) + 36
    )


def test_literals_join_and_compare_by_value(inferred, triples):
    text = """:a1 :age 18 . :b :age "018"^^xsd:int . :c :age 9.5 . :d :age "old" .
        :a1 :born "2001-02-03"^^xsd:date . :b :born "1999-12-31T23:00:00-02:00"^^xsd:dateTime ."""
    rules = """:Adult(?x) :- ?x :age ?n, ?n >= 18 .
        :Exact(?x) :- ?x :age 18.0 .
        :peer(?x, ?y) :- ?x :age ?n, ?y :age ?n, ?x != ?y .
        :Other(?x) :- ?x :age ?n, ?n != 18 .
        :Young(?x) :- ?x :born ?d, ?d > "2000-01-01T02:00:00Z"^^xsd:dateTime ."""
    expected = (
        "a1 a Adult; b a Adult; a1 a Exact; b a Exact; a1 peer b; b peer a1; c a Other; d a Other; a1 a Young"
    )
    assert inferred(text, rules) == set(triples(expected))


def test_two_names_of_one_thing_are_not_different(inferred):
    text = (
        ":ann :parent :bob ; :mail 1 . :anne :parent :bob ; :mail 1 . :mail a owl:InverseFunctionalProperty ."
    )
    found = inferred(text, ":sibling(?x, ?y) :- ?x :parent ?p, ?y :parent ?p, ?x != ?y .")
    assert found and all(predicate.endswith("sameAs>") for _, predicate, _ in found)


def test_a_constant_is_found_under_its_other_name(inferred, triples):
    assert triples("x a Local")[0] in inferred(
        ":x :in :here . :here owl:sameAs :town .", ":Local(?x) :- ?x :in :town ."
    )


def test_a_constraint_is_proved_with_its_own_words(reasoner):
    rules = '\n@rule too-old "?x is ?n years old"\nfalse :- ?x :age ?n, ?n > 150 .\n:- ?x :parent ?x .'
    found = reasoner(":ann :age 200 ; :parent :ann . :bob :age 20 .", rules)
    assert found.contradictions.drop("contradiction").rows() == [
        ("too-old", '<http://e/ann> is "200"^^xsd:integer years old'),
        ("rules.dl:4", "the rule forbids this"),
    ]
    assert [len(proof.statements()) for proof in found.contradiction_proofs()] == [1, 1]


def test_rules_apply_to_a_table(write, tmp_path):
    (tmp_path / "towns.csv").write_text("id,name,people\n1,Bern,134000\n2,Thun,44000\n3,Spiez,?\n")
    rules = write(
        "?x a :City :- ?x <https://example.org/kgweld/towns/column/people> ?n, ?n>1e5,?n<1e6 .", "rules.dl"
    )
    cities = reason(tmp_path / "towns.csv", rules=rules).match(None, "a", "http://e/City")
    assert cities["subject"].to_list() == ["<https://example.org/kgweld/towns/1>"]


@pytest.mark.parametrize(
    ("rules", "line", "cause"),
    [
        ("\n\n?x :p ?z :-\n ?x :q ?y .", 3, "unsafe: ?z is in its head"),
        ("\n?x :p ?y :- ?x :q ?y, ?z > 1 .", 2, "unsafe: ?z is in a condition"),
        ("\n?x :p :o .", 2, "unsafe: ?x"),
        ("\n?x :p ?y :- ?x :q ?y\n?x :r ?y :- ?x :q ?y .", 3, 'expected "," or "."'),
        ("\n?x :p ?y :- ?x :q ?y\n\n", 2, "the end of the file"),
        ("\n?x :p ?y :-\n ?x ex:q ?y .", 3, "prefix ex: has not been declared"),
        ("\n:p(X, Y) :- :q(X, Y) .", 2, "Write a variable as ?X"),
        ("\n?x :p ?y :- ?x :q ?y, not ?x :r ?y .", 2, "cannot ask that a fact be absent"),
        ("\n?x :p ?y :- parent(?x, ?y) .", 2, "no rule has the helper relation parent()"),
        ("\nkin(?x, ?y) :- ?x :q ?y .", 2, "no rule uses the helper relation kin()"),
        ("h(?x) :- ?x :q ?y .\n?x :p ?y :- h(?x, ?y) .", 2, "2 arguments here, and 1 before"),
        ("\n:p(?x, ?y, ?z) :- ?x ?y ?z .", 2, "3 arguments"),
        ('\n?x :p "open :- ?x :q ?y .', 2, "expected a variable"),
        ("\n?x < ?y :- ?x :q ?y .", 2, "cannot be a rule's head"),
        ("\n?x :p ?y :- :q(", 2, "the end of the file"),
        ("# nothing", None, "has no rules"),
    ],
)
def test_a_bad_rule_gets_its_line_and_the_cause(reasoner, rules, line, cause):
    with pytest.raises(InputError) as caught:
        reasoner(FAMILY, rules)
    assert "rules.dl" in str(caught.value.file) and caught.value.line == line and cause in str(caught.value)


@pytest.mark.parametrize("limit", [200, 5000])
def test_the_limit_names_the_rule_to_blame(reasoner, limit):
    text = "".join(f":n{n} a :C ." for n in range(100))
    with pytest.raises(InputError, match="this rule is to blame") as caught:
        reasoner(text, ":D(?x) :- :C(?x) .\n?x :knows ?y :- :C(?x), :C(?y) .", limit=limit)
    assert caught.value.line == 2
