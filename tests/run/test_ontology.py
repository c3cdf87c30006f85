"""What `fuse` does with an ontology. owlrl judges the graphs that it writes."""

import owlrl
import polars as pl
import pytest
import rdflib
from rdflib import OWL, RDF, RDFS

import kgweld

X = rdflib.Namespace("http://x.example/")
NAMES = [
    *("Ada Lovelace", "Blaise Pascal", "Carl Gauss", "Dorothy Vaughan", "Emmy Noether", "Felix Klein"),
    *("Grace Hopper", "Henri Poincare", "Isaac Newton", "John Deere", "Kurt Goedel", "Leonhard Euler"),
]
KEY = ":code a owl:InverseFunctionalProperty .\n"
DISJOINT = ":Person a owl:Class ; owl:disjointWith :Company . :Company a owl:Class .\n"


def people(prefix, **extra):
    """Twelve records that match those of any other prefix. `p3="..."` says something else of the fourth."""
    return "".join(
        f':{prefix}{i} rdfs:label "{name}" ; :code "{name[:3].upper()}-{i * 7919}" ; '
        f"{extra.get(f'p{i}', 'a :Person')} .\n"
        for i, name in enumerate(NAMES)
    )


def joined(run, one, other):
    return run.clusters.filter(pl.col("id").is_in([str(X[one]), str(X[other])]))["entity"].n_unique() == 1


def graph_of(run, name="graph.nt"):
    return rdflib.Graph().parse(run.output / name)


def entity(run, name):
    return rdflib.URIRef(
        "https://example.org/kgweld/entity/" + run.clusters.filter(id=str(X[name]))["entity"][0]
    )


def closed(run):
    graph = graph_of(run)
    graph.remove((None, OWL.sameAs, None))
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    return graph


def consistent(run):
    return not any(str(predicate).endswith("#error") for predicate in closed(run).predicates())


@pytest.fixture
def fuse(write, tmp_path):
    def fuse(options=None, **sources):
        files = [write(name if "." in name else f"{name}.ttl", text) for name, text in sources.items()]
        return kgweld.fuse(files, tmp_path / "run", **options or {})

    return fuse


@pytest.mark.parametrize(
    ("axioms", "ours", "theirs"),
    [
        (DISJOINT + ":Maker rdfs:subClassOf :Company .", "a :Person", "a :Maker"),
        (
            "[] a owl:AllDisjointClasses ; owl:members (:Person :Company) . :founded rdfs:domain :Company .",
            "a :Person",
            ":founded 1837",
        ),
        (KEY + "[] a owl:AllDifferent ; owl:members (:a9 :b9) .", "a :Person", "a :Person"),
        (KEY + ":son a owl:IrreflexiveProperty .", "a :Person ; :son :b9", "a :Person"),
    ],
    ids=["disjoint", "domain", "all-different", "irreflexive"],
)
def test_a_merge_that_contradicts_is_undone(fuse, axioms, ours, theirs):
    run = fuse(a=people("a", p9=ours), b=people("b", p9=theirs), onto=axioms)
    assert [i for i in range(12) if not joined(run, f"a{i}", f"b{i}")] == [9]
    assert run.contradictions["outcome"][0] == "kept apart" and consistent(run)
    # Two things cannot both keep one key.
    assert run.facts.filter(pl.col("status") != "accepted").height == 2 * axioms.startswith(KEY)
    said = kgweld.explain(run.output, str(X.a9), str(X.b9)).summary()
    assert "would contradict the ontology" in said and "onto.ttl" in said
    assert "kept apart" in (run.output / "report.html").read_text("utf-8")


def test_without_the_axiom_they_merge(fuse):
    run = fuse(a=people("a"), b=people("b", p9="a :Company"))
    assert joined(run, "a9", "b9") and "contradictions" not in run.counts


def test_disjoint_classes_are_not_mapped_to_excuse_a_merge(fuse):
    run = fuse(
        a=people("a") + ":Person owl:disjointWith :Firm . :Company rdfs:subClassOf :Firm .",
        b=people("b").replace(":Person", ":Company"),
    )
    assert run.counts["joined_entities"] == 0 and run.facts.filter(status="rejected").is_empty()


def test_two_values_of_a_functional_property_do_not_split_a_match(fuse):
    axioms = DISJOINT + ":born a owl:FunctionalProperty . :mother a owl:FunctionalProperty ."
    usual, odd = ":born 1815 ; :mother :{}1", ":born 1851 ; :mother :c2"
    run = fuse(
        a=people("a", p0=usual.format("a")),
        b=people("b", p0=usual.format("b")),
        c=people("c", p0=odd),
        onto=axioms,
    )
    assert joined(run, "a0", "c0") and not joined(run, "a1", "c2") and consistent(run)
    assert run.facts.filter(status="rejected")["source"].to_list() == ["c", "c"]


def test_the_least_trusted_premise_loses(fuse):
    said = ":deere a :Person .\n"
    run = fuse(a=said + DISJOINT, b=said, c=":x :p 1 .\n:deere a :Company .")
    assert set(graph_of(run).objects(entity(run, "deere"), RDF.type)) == {X.Person}
    rows = pl.read_csv(run.output / "conflicts.csv")
    assert rows.select("value", "status", "sources").rows() == [
        ("Person", "accepted", "a, b"),
        ("Company", "rejected", "c"),
    ]
    assert "disjoint" in rows["reason"][1] and "trusted less" in rows["reason"][1]
    lost = pl.read_csv(run.output / "contradictions.csv").filter(role="lost")
    assert lost.select("source", "line").rows() == [("c", 3)]


def test_trust_comes_from_the_other_conflicts(fuse):
    def heights(wrong):
        return "".join(f":m{i} :height {1000 + 97 * i + wrong * (i % 2)} .\n" for i in range(20))

    for sloppy, careful in ("ab", "ba"):
        sources = {sloppy: heights(40) + ":deere a :Company .", careful: heights(0) + ":deere a :Person ."}
        run = fuse(**sources, c=heights(0) + DISJOINT)
        assert set(graph_of(run).objects(entity(run, "deere"), RDF.type)) == {X.Person}


def test_a_tie_is_unresolved(fuse):
    run = fuse(a=DISJOINT + ":deere a :Person .", b=":deere a :Company .")
    assert run.conflicts["status"].to_list() == ["unresolved"] * 2 and consistent(run)
    assert len(set(graph_of(run).objects(entity(run, "deere"), RDF.type))) == 1
    for name in "Person", "Company":
        known = run.conflicts.filter(value=name)
        settled = fuse({"known": known}, a=DISJOINT + ":deere a :Person .", b=":deere a :Company .")
        assert graph_of(settled).value(entity(settled, "deere"), RDF.type) == X[name]


def test_a_second_fact_breaks_a_tie(fuse):
    axioms = DISJOINT + ":spouse rdfs:domain :Person ."
    run = fuse(a=axioms + ":deere a :Person ; :spouse :demarius .", b=":deere a :Company .")
    assert run.conflicts.filter(pl.col("status") != "accepted")["value", "status"].rows() == [
        ("Company", "rejected")
    ]


def test_the_next_best_value_wins_and_a_known_one_never_loses(fuse):
    axioms = DISJOINT + ":employer a owl:FunctionalProperty ; rdfs:range :Company .\n"
    wrong, kinds = ":ann :employer :bob .\n", ":bob a :Person .\n"
    sources = {"a": axioms + wrong + kinds, "b": wrong + kinds, "c": ":ann :employer :acme .\n" + kinds}
    run = fuse(**sources)
    assert graph_of(run).value(entity(run, "ann"), X.employer) == entity(run, "acme") and consistent(run)
    run = fuse({"known": run.conflicts.filter(status="rejected")}, **sources)
    assert graph_of(run).value(entity(run, "ann"), X.employer) == entity(run, "bob") and consistent(run)


def test_one_wrong_class_does_not_outlast_many_links(fuse):
    links = "".join(f":p{i} :employer :acme .\n" for i in range(50))
    run = fuse(
        a=DISJOINT + ":employer rdfs:range :Company .\n" + links, b=":acme a :Person .", c=":acme a :Person ."
    )
    assert run.facts.filter(~pl.col("status").is_in(["accepted"]))["source"].to_list() == ["b", "c"]
    assert consistent(run)


def test_a_policy_outranks_the_ontology(fuse, write):
    config = write("k.toml", "[policies]\nnick = { many_valued = true }")
    run = fuse({"config": config}, a=DISJOINT + ':nick a owl:FunctionalProperty . :x :nick "Al", "Bert" .')
    assert len(set(graph_of(run).objects(None, X.nick))) == 2


def test_keys_join_records_but_placeholders_do_not(fuse):
    run = fuse(
        a=':mail a owl:InverseFunctionalProperty . :x :mail "al@x.org" ; :p 1 . :u :mail "n/a" ; :p 2 .',
        b=':y :mail "al@x.org" ; :q 3 . :v :mail "n/a" ; :q 4 .'
        ' :w :mail "b@x.org" ; owl:differentFrom :z . :z :mail "b@x.org" .',
    )
    assert joined(run, "x", "y") and not joined(run, "u", "v") and not joined(run, "w", "z")
    assert "share a key" in kgweld.explain(run.output, str(X.x), str(X.y)).summary()


@pytest.mark.parametrize(
    ("value", "holders"),
    [
        ('"08445a31"', {"a": [0, 1, 2, 3], "b": [0, 1, 2, 3]}),
        ("<http://employer.example/>", {"a": [0, 1], "b": [7]}),
        ("<mailto:nobody@x.example>", {"a": [0], "b": [5]}),
    ],
)
def test_a_key_that_several_things_share_does_not_join_them(fuse, value, holders):
    sources = {
        name: people(name, **{f"p{i}": f"a :Person ; :mail {value}" for i in own})
        for name, own in holders.items()
    }
    run = fuse(**sources, onto=":mail a owl:InverseFunctionalProperty .")
    assert all(joined(run, f"a{i}", f"b{i}") for i in range(12))
    assert len({entity(run, f"a{i}") for i in range(12)}) == 12


def test_a_key_joins_one_source_s_records_unless_they_have_many_names(fuse):
    strangers = "".join(f':s{i} rdfs:label "{name}" ; :mail "08445a31" .' for i, name in enumerate(NAMES[:4]))
    copies = "".join(f':c{i} rdfs:label "{NAMES[5 + i % 2]}" ; :mail "f@x.org" .' for i in range(8))
    empty = ":u :mail <mailto:> ; :p 1 . :v :mail <mailto:> ; :p 2 ."
    run = fuse(a=f":mail a owl:InverseFunctionalProperty . {strangers} {copies} {empty}")
    assert len({entity(run, f"s{i}") for i in range(4)}) == 4 and not joined(run, "u", "v")
    assert len({entity(run, f"c{i}") for i in range(8)}) == 1


def test_a_key_joins_two_iris_that_both_sources_mention(fuse):
    run = fuse(
        a=':mail a owl:InverseFunctionalProperty . :x :mail "m" . :y :mail "m" .', b=":x :p 1 . :y :q 2 ."
    )
    assert joined(run, "x", "y")


def test_inference_does_not_join_what_fusion_kept_apart(fuse):
    shared = {f"p{i}": f":home <http://employer.example/> ; :born {1900 + i}" for i in range(12)}
    run = fuse(
        {"infer": True}, a=people("a", **shared) + ":home a owl:InverseFunctionalProperty .", b=people("b")
    )
    assert not graph_of(run, "inferred.nt")
    assert kgweld.query(run.output, f"SELECT * {{ ?x <{X.born}> ?year }}", infer=True).rows.height == 12


@pytest.mark.parametrize(
    "faulty",
    [
        ":code rdfs:domain :Person, :Company, :Place . :Place owl:disjointWith :Person, :Company .",
        ":Person rdfs:subClassOf :Company .",
    ],
)
def test_axioms_that_forbid_every_use_overrule_nothing(fuse, faulty):
    run = fuse({"infer": True}, a=people("a"), b=people("b"), onto=DISJOINT + faulty)
    assert all(joined(run, f"a{i}", f"b{i}") for i in range(12))
    assert set(run.facts["status"]) == {"accepted"} and not graph_of(run, "inferred.nt")
    assert set(run.contradictions["outcome", "role"].rows()) == {("stands", "axiom")}
    assert run.contradictions["problem"].str.starts_with("whatever these axioms describe is in both").all()


def test_alike_lists_are_not_merged(fuse):
    def unions(prefix):
        return "".join(
            f":{prefix}U{i} owl:unionOf (:C{i} :{prefix}D{i}) ."
            f" :C{i} a owl:Class . :{prefix}D{i} a owl:Class .\n"
            for i in range(12)
        )

    graph = graph_of(fuse(a=people("a") + unions("a"), b=people("b") + unions("b")))
    assert len(set(graph.objects(None, OWL.unionOf))) == 24


def test_axioms_speak_the_fused_vocabulary(fuse):
    other = people("b").replace(":Person", ":Human") + ":Human rdfs:subClassOf :Mammal ; a owl:Class ."
    run = fuse({"infer": True}, a=people("a") + ":Person rdfs:subClassOf :Agent ; a owl:Class .", b=other)
    graph = graph_of(run)
    (fused,) = graph.objects(entity(run, "a0"), RDF.type)
    assert set(graph.subject_objects(RDFS.subClassOf)) == {(fused, X.Agent), (fused, X.Mammal)}
    assert len(graph) == len((run.output / "graph.nt").read_text("utf-8").splitlines())
    assert set(graph_of(run, "inferred.nt").objects(entity(run, "a0"))) == {X.Agent, X.Mammal}


def test_a_subsumption_between_sources_is_kept(fuse):
    ours = ":Author a owl:Class . :Paper a owl:Class . :ann a :Author ."
    theirs = "<y:Paper> a owl:Class ; rdfs:label 'Paper' . <y:Short> a owl:Class ; rdfs:label 'Short paper' ."
    run = fuse({"infer": True}, a=ours, b=theirs + " :p a <y:Short> .")
    (broader,) = graph_of(run).objects(rdflib.URIRef("y:Short"), RDFS.subClassOf)
    assert run.inferred.filter(object=broader.n3())["sources"].to_list() == ["(mapping), b"]
    assert "Narrower and broader" in (run.output / "report.html").read_text("utf-8")


def test_what_no_single_source_implies(fuse):
    ours = (
        people("a", p0="a :Person ; :ancestor :a1")
        + ":ancestor a owl:TransitiveProperty . :Person rdfs:subClassOf :Agent ."
    )
    run = fuse({"infer": True}, a=ours, b=people("b", p1="a :Person ; :ancestor :b2"), c=people("c"))
    inferred = graph_of(run, "inferred.nt")
    assert set(inferred) <= set(closed(run)) and set(inferred).isdisjoint(graph_of(run))
    rows = pl.read_csv(run.output / "inferred.csv")
    assert rows.filter("across").rows() == [
        (entity(run, "a0").n3(), X.ancestor.n3(), entity(run, "a2").n3(), "a, b", True)
    ]
    assert rows.filter(~pl.col("across"))["sources"].to_list() == ["a"] * 12
    for row in rows.head(1).vstack(rows.filter("across")).iter_rows():
        assert kgweld.explain(run.output, fact=row[:3]).proof
    proved = kgweld.explain(run.output, fact=("Ada Lovelace", "ancestor", "Carl Gauss"))
    places = {
        (file.rpartition("/")[2], line) for step in proved.proof.statements() for file, line in step.places
    }
    assert places == {("a.ttl", 2), ("a.ttl", 14), ("b.ttl", 3)} and "Blaise Pascal" in proved.summary()
    assert kgweld.explain(run.output, fact=("Carl Gauss", "ancestor", "Ada Lovelace")).proof is None
    assert kgweld.query(run.output, f"ASK {{ ?x <{X.ancestor}> ?y, ?z FILTER(?y != ?z) }}", infer=True)
    assert not (fuse(a=ours).output / "inferred.nt").exists()


def test_rules_infer_and_forbid(fuse, write):
    rules = write(
        "r.dl", f"@prefix : <{X}> .\n?x a :Adult :- ?x :age ?n, ?n >= 18 .\nfalse :- ?x :age ?n, ?n < 0 ."
    )
    run = fuse({"infer": True, "rules": rules}, a=":x :age 30 . :y :age -4 .")
    rules.unlink()
    assert run.facts.filter(status="rejected")["value"].to_list() == ["-4"]
    assert kgweld.explain(run.output, fact=(str(X.x), "a", "Adult")).proof


def test_a_is_the_type_only_as_a_predicate(write):
    assert kgweld.explain([write("one.ttl", ":a a :C .")], fact=("a", "a", "C")).proof


def test_a_fact_of_plain_sources_is_proved(write):
    files = [write("a.ttl", ":Cat rdfs:subClassOf :Animal ."), write("b.ttl", ":tom a :Cat .")]
    assert "b.ttl, line 2" in kgweld.explain(files, fact=("tom", "a", "Animal")).summary()
    with pytest.raises(kgweld.InputError, match='no term is called "Dog"'):
        kgweld.explain(files, fact=("tom", "a", "Dog"))
