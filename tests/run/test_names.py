"""What entities are called, and finding them by it."""

import polars as pl
import pytest

import kgweld

FILMS = ["Quiet Harbour", "Winter Orchard", "Glass Lantern", "Paper Kingdom", "Silent Quarry", "Amber Road"]


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    """Two lists of the same films, one of which moves each article to the end."""
    directors = [f"{first} Okafor" for first in ("Ada", "Ben", "Cleo", "Dev", "Edith", "Femi")]
    titles = {"a": [f"The {film}" for film in FILMS], "b": [f"{film}, The" for film in FILMS]}
    sources = {name: pl.DataFrame({"title": own, "director": directors}) for name, own in titles.items()}
    folder = tmp_path_factory.mktemp("films") / "run"
    return kgweld.fuse(sources, folder), folder


def test_the_spelling_that_people_would_say_wins(films):
    assert set(films[0].entities["known_as"]) == {f"The {film}" for film in FILMS}


def test_an_entity_is_found_by_any_source_s_name_and_near_ones_are_offered(films):
    run, folder = films
    entity = run.entities.filter(known_as="The Amber Road")["entity"].item()
    assert set(kgweld.explain(folder, "amber road, the").records["entity"]) == {entity}
    with pytest.raises(kgweld.InputError, match=rf"Did you mean The Amber Road \({entity}\)\?"):
        kgweld.explain(folder, "amber")


def test_a_name_that_recurs_still_beats_a_remark(write):
    lines = [
        f':dial{n} <http://a.example/name> "{["Gain", "Tone"][n % 2]}" ; rdfs:comment "Turn {word}" .'
        for n, word in enumerate(["left", "right", "slowly", "twice", "gently", "back"])
    ]
    lines += [f':box{n} <http://b.example/name> "{film}" .' for n, film in enumerate(FILMS)]
    assert set(kgweld.fuse([write("t.ttl", "\n".join(lines))]).entities["known_as"]) == {
        "Gain",
        "Tone",
        *FILMS,
    }


def test_namesakes_among_properties_are_told_apart_by_their_vocabulary(write):
    text = ":a <http://x.example/pets/1.0/size> 1 . :b <http://x.example/ns/shoes#size> 2 . :c :size 3, 4 ."
    columns = kgweld.fuse([write("t.ttl", text)]).entities.columns
    assert columns[3:] == ["size", "size (pets)", "size (shoes)"]
