import pytest

import kgweld
from kgweld.graph.vocabulary import OWL, RDFS, SKOS, local_name


class Found:
    def __init__(self, matching):
        self.table = matching.mappings
        rows = self.table["left", "relation", "inverse", "right", "reason"].rows()
        self.reasons = {
            f"{local_name(left)} {'inverse' if inverse else relation} {local_name(right)}": reason
            for left, relation, inverse, right, reason in rows
        }
        self.all = set(self.reasons)
        self.same = {cell for cell in self.all if " = " in cell}


@pytest.fixture
def ontology(tmp_path):
    """Write Turtle, in which `Dog < Animal.` is a subclass axiom and `Dog.` declares a class."""

    def write(name, classes="", turtle=""):
        spaces = {"": f"http://{name}.example/", "owl": OWL, "rdfs": RDFS, "skos": SKOS}
        lines = [f"@prefix {prefix}: <{iri}> ." for prefix, iri in spaces.items()]
        for chain in classes.split(".")[:-1]:
            terms = [term.strip() for term in chain.split("<")]
            lines += [f":{term} a owl:Class ." for term in terms]
            lines += [f":{terms[i]} rdfs:subClassOf :{terms[i + 1]} ." for i in range(len(terms) - 1)]
        path = tmp_path / f"{name}.ttl"
        path.write_text("\n".join([*lines, turtle]), encoding="utf-8")
        return path

    return write


@pytest.fixture
def found():
    return lambda *arguments, **options: Found(kgweld.match(*arguments, **options))
