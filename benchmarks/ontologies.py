"""Two large ontologies of one subject, made from a seed, with the true mappings between them."""

import random
from itertools import accumulate
from pathlib import Path

_SYLLABLES = [c + v + end for c in "bcdfghklmnprstvz" for v in "aeiou" for end in ("", "n", "r", "l")]
_HEADER = """<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:obo="http://www.geneontology.org/formats/oboInOwl#">
"""
SHARED = 0.7


def write_pair(folder: Path, classes: int, seed: int = 0) -> set[tuple[str, str]]:
    """Write `a.owl` and `b.owl`, each with so many classes of one tree. Gives the IRIs that are one class.

    Words follow Zipf's law, and a class mostly takes its parent's name with a word more. Half of the names of
    `b` are changed. Some siblings are disjoint, and some classes have a second parent.
    """
    chance = random.Random(seed)
    words = list(dict.fromkeys("".join(chance.choices(_SYLLABLES, k=3)) for _ in range(classes // 3)))
    ranks = list(accumulate(1 / rank for rank in range(3, len(words) + 3)))
    synonyms = dict(zip(words[::10], reversed(words), strict=False))
    total = round(classes * (2 - SHARED))
    parents, names, seen = [0], [("thing",)], set()
    while len(names) < total:
        parent = chance.randrange(len(names) // 4 + 1)
        kept = names[parent][-3:] if chance.random() < 0.6 else ()
        name = (*chance.choices(words, cum_weights=ranks, k=1 if kept else 2), *kept)
        if frozenset(name) not in seen:
            seen.add(frozenset(name))
            parents.append(parent)
            names.append(name)

    def changed(name: tuple[str, ...]) -> tuple[str, ...]:
        place, draw = chance.randrange(len(name)), chance.random()
        word = name[place]
        if draw < 0.15:
            return (name[-1], "of", *name[:-1])
        other = word[:3] + word[4:] if draw < 0.25 else word[:-1] + "ic" if draw < 0.35 else word
        if draw < 0.5:
            return (*name[:place], synonyms.get(word, other), *name[place + 1 :])
        return name

    order = chance.sample(range(1, total), total - 1)
    iris = []
    for side, members in (("a", order[: classes - 1]), ("b", order[1 - classes :])):
        own = {node: f"http://{side}.example/C{number:07}" for number, node in enumerate([0, *members])}
        iris.append(own)
        with (folder / f"{side}.owl").open("w", encoding="utf-8") as file:
            file.write(_HEADER)
            youngest: dict[int, int] = {}
            for node in sorted(own):
                name = names[node] if side == "a" else changed(names[node])
                parent = parents[node]
                while parent not in own:
                    parent = parents[parent]
                links = [("rdfs:subClassOf", parent)]
                if node % 50 == 0 and parents[parent] in own:
                    links.append(("rdfs:subClassOf", parents[parent]))
                if parent == parents[node]:
                    if node % 5 == 0 and youngest.get(parent):
                        links.append(("owl:disjointWith", youngest[parent]))
                    youngest[parent] = node
                file.write(f'<owl:Class rdf:about="{own[node]}"><rdfs:label>{" ".join(name)}</rdfs:label>\n')
                if (other := tuple(synonyms.get(word, word) for word in name)) != name and node % 2:
                    file.write(f"<obo:hasExactSynonym>{' '.join(other)}</obo:hasExactSynonym>\n")
                file.writelines(f'<{link} rdf:resource="{own[target]}"/>\n' for link, target in links)
                file.write("</owl:Class>\n")
            file.write("</rdf:RDF>\n")
    return {(iris[0][node], iris[1][node]) for node in iris[0].keys() & iris[1].keys()}
