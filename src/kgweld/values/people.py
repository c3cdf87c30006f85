"""Names of people: either order, initials, titles and roles, and lists of them."""

import polars as pl

from kgweld.values.text import any_of, plain, unescape

# Enough of the commonest given names, in several languages, to recognise a column of people.
_GIVEN = """
aaron adam ahmed alan albert alberto alessandro alex alexander ali alice amanda amit amy ana andre andrea
andreas andrew andy angela ann anna anne anthony antonio arthur barbara ben benjamin bernard betty bill bob
brian bruce carl carlos carol catherine charles chris christian christine christopher claire craig dan daniel
dave david deborah dennis diana diane dmitri donald doug douglas edward elena elizabeth emily emma eric eva
fatima fernando francesco francois frank fred gary george giovanni giuseppe grace greg gregory hans harry
heather helen henry hiroshi howard ian ivan jack jacques james jan jane janet jason javier jean jeff jeffrey
jennifer jerry jessica jim joan joe johann john jon jonathan jorge jose joseph juan julia julie karen karl
kate katherine keith ken kenneth kevin klaus larry laura linda lisa louis luca luis manuel marc marco margaret
maria marie mario mark martin mary matt matthew michael michel michelle miguel mike mohamed mohammed muhammad
nancy nicholas nick nicolas olga oliver pablo paolo patricia patrick paul pedro peter philip philippe pierre
rachel raj rajesh ralph ravi raymond rebecca richard rick robert roberto roger ronald ruth ryan sam samuel
sandra sara sarah scott sergei simon sophie stefan stephen steve steven susan thomas tim timothy tom tony
victor vladimir walter wei william wolfgang
"""
_ROLES = (
    r"\([^)]*\)?|\[[^\]]*\]?"
    r"|\b(?:(?:edited |written )?by|et\.? al|editors?|eds?\.|edt|author|ph\.? ?d|dr|prof|mrs?|sir)\b\.?"
)
_PARTICLE = r"(?:van|von|de|der|den|del|della|di|da|du|la|le|ter|bin|al|el|dos|st\.?)"
_GENERATION = r"(?:jr|sr|ii|iii|iv)"
_BETWEEN = r"(?i)\s*(?:[;|/&~]|,? \b(?:and|with)\b )\s*"
_SURNAME_ALONE = rf"(?i)^(?:{_PARTICLE} )*[^ ]+$"

# Over plain text: a telling given name or initial, and none of the words that things are named with.
PERSONAL = rf"(?:^|[,;] ?){any_of(_GIVEN.split())}(?:[ ,;]|$)|^[a-z]+,? [a-z]\.|^[a-z]\. ?[a-z]"
IMPERSONAL = (
    r"[0-9]|(?:^| )(?:the|of|for|in|on|inc|ltd|llc|co|corp|company|group|street|st|road|avenue|school"
    r"|university|airport|field|park|center|centre|hospital|museum|award)(?:[ .,]|$)"
)


def split_people(text: pl.Series) -> pl.Series:
    """A list of names for each cell. `Foster, Ian` is one person and `Ian Foster, Ann Lee` two."""
    text = unescape(text).str.replace_all(rf"(?i), ?({_GENERATION})\b", " ${1}")
    # A role ends a name, and so does a capital where two names were run together (but not in MacLean).
    text = text.str.replace_all(r"(\([A-Za-z. ]{2,12}\)) +(\pL)", "${1};${2}")
    text = text.str.replace_all(r"(\p{Ll}{3}| \p{Lu}\.)(\p{Lu}\p{Ll}{2})", "${1};${2}")
    parts = (
        text.str.replace_all(_BETWEEN, ";")
        .str.split(";")
        .to_frame("part")
        .with_row_index("cell")
        .explode("part")
        .with_columns(pl.col("part").str.strip_chars(" ,"))
    )
    part = pl.col("part")
    pieces = part.str.replace_all(r"\([^)]*\)", "").str.split(",")
    first, second = (pieces.list.get(index, null_on_oob=True).str.strip_chars() for index in (0, 1))
    # A lone word before the comma, or a given name and initials after it, is a name turned round.
    turned = first.str.contains(_SURNAME_ALONE) | second.str.contains(r"^[^ ]+(?: \pL\.?)*$")
    marked = (
        pl.when(turned, pieces.list.len() % 2 == 0)
        .then(part.str.replace_all(r"([^,]*,[^,]*),", "${1};"))
        .otherwise(part.str.replace_all(",", ";", literal=True))
    )
    names = parts.select("cell", marked.str.split(";")).explode("part").with_columns(part.str.strip_chars())
    return names.group_by("cell", maintain_order=True).agg(part.filter(part != ""))["part"]


def name_words(name: pl.Series) -> pl.Series:
    """The words of one person's name, given names first, without titles and roles."""
    bare = plain(name).str.replace_all(_ROLES, " ").str.replace_all(r"['’`]", "")
    ordered = bare.str.replace(r"^([^,]*),(.*)$", "${2} ${1}").str.replace_all(rf"\b{_GENERATION}\b", " ")
    return ordered.str.extract_all(r"[\pL\pM0-9]+")


def person_key(name: pl.Series) -> pl.Series:
    """The same for `Foster, Ian`, `Dr. Ian Foster` and `IAN FOSTER (Editor)`, but not for `Ian Foster Jr.`"""
    generation = name.str.to_lowercase().str.extract(rf"\b({_GENERATION})\b").fill_null("")
    return (name_words(name).list.join("") + generation).replace("", None)
