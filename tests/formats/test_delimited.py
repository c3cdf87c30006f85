import bz2
import csv
import gzip
import io
import lzma

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from kgweld.errors import InputError
from kgweld.formats import LINE, ReadOptions, files, read_table

CLEAN = (
    'id,name,country,code,size\n1,Café Müller,NA,004,12\n2,"Acme, Ltd",São Tomé,120,7\n3,Globex,France,,30\n'
)
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace('"Acme; Ltd"', "Acme, Ltd"),
    "tabs": CLEAN.replace(",", "\t").replace('"Acme\t Ltd"', "Acme, Ltd"),
    "pipes": CLEAN.replace(",", "|").replace('"Acme| Ltd"', "Acme, Ltd"),
    "padded": CLEAN.replace(",", ", ").replace(",  L", ", L"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "title": "Suppliers, by size\nExported: today\n\n" + CLEAN,
    "padded title": "Suppliers,,,,\nExported,2024-01-01,,,\n,,,,\n" + CLEAN,
    "comments": "# one, two\n# three\n" + HEADER + ROWS[0] + "# four\n" + ROWS[1] + ROWS[2],
    "commented header": "# about\n#" + CLEAN,
    "empty rows": HEADER + "\n,,,,\n" + BODY + "\n\n",
    "nulls": CLEAN.replace(",,", ",\\N,"),
    "repeated header": HEADER + ROWS[0] + HEADER + ROWS[1] + ROWS[2],
    "footnote": CLEAN + "\nSource: our own survey\n",
    "total": CLEAN + "Total,,,,49\n",
    "trailing separator": HEADER + BODY.replace("\n", ",\n"),
    "wide title": "Suppliers, by size, 2024, all, draft\n" + CLEAN,
    "carets": CLEAN.replace(",", "^").replace('"Acme^ Ltd"', "Acme, Ltd"),
    "declared": "sep=:\n" + CLEAN.replace(",", ":").replace('"Acme: Ltd"', "Acme, Ltd"),
    "mac": CLEAN.encode("mac-roman"),
    "dos": CLEAN.encode("cp850"),
    "guarded": CLEAN.replace("004", '="004"'),
    "space before a quote": CLEAN.replace(',"', ', "'),
    "garbled mark": "ï»¿" + CLEAN,
    "markdown": "| id | name | country | code | size |\n|--:|---|---|---|---|\n"
    "| 1 | Café Müller | NA | 004 | 12 |\n| 2 | Acme, Ltd | São Tomé | 120 | 7 |\n"
    "| 3 | Globex | France | | 30 |\n",
    "ruler": HEADER + "--,----,-------,----,----\n" + BODY + "\n(3 rows affected)\n",
    "colons": CLEAN.replace(",", "::").replace('"Acme:: Ltd"', "Acme, Ltd"),
    "percent comments": "% one two\n%\n" + CLEAN,
    "total in the second column": CLEAN + ",Total,,,49\n",
    "total without a label": CLEAN + ",,,,49\n",
    "total on top": HEADER + "Total,,,,49\n" + BODY,
    "subtotals": HEADER + ROWS[0] + ROWS[1] + "A Total,,,,19\n" + ROWS[2] + "B Total,,,,30\nTotal,,,,49\n",
    "no units": HEADER + ",,,,-\n" + BODY,
    "fence": f"```csv\n{CLEAN}```\n",
}


def test_cells_stay_as_written(read):
    clean = read("t.csv", CLEAN)
    assert clean.ids == ["1", "2", "3"]
    assert {("1", "country", "NA"), ("1", "code", "004"), ("2", "name", "Acme, Ltd")} < clean.facts
    assert len(clean.facts) == 14


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, how):
    saved = read("saved.csv", SAVED[how])
    assert saved.facts == read("t.csv", CLEAN).facts
    assert read("saved.csv", SAVED[how], ReadOptions(**saved.files[0].options)).facts == saved.facts


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(read, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert read(f"t.csv.{suffix}", packed).facts == read("t.csv", CLEAN).facts
    with pytest.raises(InputError, match="cannot be read"):
        read(f"t.csv.{suffix}", packed[:-12])


def test_a_decompression_bomb_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read("t.csv.bz2", bz2.compress(b"a,b\n" * 500_000))


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("1,Goroka,-6.08\n2,Madang,-5.2\n", ["column1", "column2", "column3"], 2),
        ("Paris;2,1\nRome;2,8\n", ["column1", "column2"], 2),
        ("Ada,London\nBob,London\nCy,Leeds\n", ["column1", "column2"], 3),
        ("Land,2019,2020\nPeru,31,32\nChile,18,19\n", ["Land", "2019", "2020"], 2),
        ("Person,Town\nAda,London\nBob,Leeds\n", ["Person", "Town"], 2),
        (",a,a\n0,1,2\n1,3,4\n", ["column1", "a", "a_2"], 2),
        ("name\nAda; Countess\nBob\nCy\n", ["name"], 3),
        ("title,year\n#1 Hits,1999\n#2,2001\n# 3,2002\n", ["title", "year"], 3),
        ("#1 Hits,1999\nOther,2001\nThird,2002\n", ["column1", "column2"], 3),
        ("name,sales\nShell,5\nBP,4\nTotal,3\n", ["name", "sales"], 3),
        ("name,town\nAda,London\nBob,Leeds\nMary Ann,\n", ["name", "town"], 3),
        ("Report,2024\n\nname,size\na,1\nb,2\n", ["name", "size"], 2),
        ("id  name  size\n1   Ada   3\n2   Bob   4\n", ["id", "name", "size"], 2),
        ("^a.*$,*\nx,1\ny,2\n", ["^a.*$", "*"], 2),
        ("item,weight\n,kg\nBolt,2\nNut,1\n", ["item", "weight (kg)"], 2),
        ("sep=;\nname\nLovelace, Ada\nRoss, Bob\n", ["name"], 2),
        ("id  full name\n1   Ada King Lovelace\n2   Bob\n", ["id", "full name"], 2),
        ("Land,1990,2000,2005\nPeru,1,2,3\nChile,4,5,6\n", ["Land", "1990", "2000", "2005"], 2),
        ("Land,1/22/20,1/23/20\nPeru,1,2\nChile,4,5\n", ["Land", "1/22/20", "1/23/20"], 2),
        ("Ada,1990,2005\nBob,1942,1995\nCy,1867,1955\n", ["column1", "column2", "column3"], 3),
        ("Land,Area,\n,Dry,Wet\nPeru,12,5\nChile,7,1\n", ["Land", "Area Dry", "Area Wet"], 2),
        (
            ",Home,,Work\nName,Town,No,No\nAda,York,1,2\nBob,Hull,3,4\n",
            ["Name", "Home Town", "Home No", "Work No"],
            2,
        ),
        ("Ada,She wrote the very first program.\nBob,He painted trees.\n", ["column1", "column2"], 2),
        ("shop;sales\na;900,50\nb;1.200\nGesamt;2.100,50\n", ["shop", "sales"], 2),
        ("title,year\nGhost,1990\nTotal Recall,1990\nHeat,1995\nTotal Eclipse,1995\n", ["title", "year"], 4),
        (
            "firm,founded,plants\nShell,1907,2\nEni,1953,4\nTotal Energies,1924,6\n",
            ["firm", "founded", "plants"],
            3,
        ),
        ("name,age,children\nAda,34,1\nCy,29,1\n,44,2\n", ["name", "age", "children"], 3),
        ("word,means\nhouse,Haus\ndog,Hund\nsum,\n", ["word", "means"], 3),
        ("name,city,\n,Oslo,moved\nAda,Rome,ok\nBob,Lima,ok\nCy,Bern,left\n", ["name", "city", "column3"], 4),
        (
            ",Area,,People\nname,Dry,Wet,2020\nOslo,1,2,30\nRome,3,4,50\n",
            ["name", "Area Dry", "Area Wet", "People 2020"],
            2,
        ),
        ("name,size\nAda,1\n\nBob,unknown\nCy,2\nDi,unknown\n", ["name", "size"], 4),
        ("% sym weighted\n1 2 5\n2 3 7\n", ["column1", "column2", "column3"], 2),
        ("id,a,b,c\n1,,,\n2,x,y,z\n3,,,\n", ["id", "a", "b", "c"], 3),
    ],
)
def test_header_and_rows_are_found(write, text, columns, rows):
    table = read_table(write("t.csv", text))
    assert (table.columns, table.height) == ([*columns, LINE], rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\nLovelace, Ada\nRoss, Bob\nYoung, Cy\n", 'line 1: "name" may be a title'),
        ("price\n1,5\n2,75\n", 'line 1: "price" may be a title'),
        ('"id,name"\n"1,Ada"\n"2,Bob"\n', "each row stands in one cell"),
        ("id,name\n1,Ada\n2,Bob\n\nProduct,Price\nNut,2\nBolt,3\n", "line 5: a second table"),
        ("id,name\n1,Ada\n2,Bob\n\norder,item,count\n7,x,1\n8,y,2\n", "line 5: a second table"),
        ("id,name,town\n1,Ada,York\n2,Bob,Hull\nid,town,name\n3,Bath,Cy\n", "line 4: a second table"),
        ('"a" "b"\n"1" "x" "y"\n', "line 1: a quote is not closed"),
        (
            "id,name\n1,Köln\n2,Zürich\n".encode() + "3,Málaga\n".encode("cp1252"),
            'line 4: .*0xE1 after "3,M"',
        ),
        ("<!DOCTYPE html>\n<html>\n<body>Sign in</body>\n</html>\n", "web page"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "Git LFS"),
    ],
)
def test_what_would_be_misread_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read("t.csv", text)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Müller", "São Paulo", "Málaga", "Orléans", "François", "Muñoz", "Göteborg", "Søren"]),
        ("cp1250", ["Łódź", "Gdańsk", "Świnoujście"]),
        ("cp1257", ["Šiauliai", "Klaipėda", "Panevėžys", "Rīga", "Jēkabpils"]),
        ("cp1251", ["Москва", "Новгород"]),
        ("cp932", ["東京都", "さいたま市"]),
    ],
)
def test_a_guessed_encoding_is_shown_with_a_word(read, encoding, names):
    result = read("t.csv", "\n".join(["name,size", *(f"{name},1" for name in names)]).encode(encoding))
    assert result.ids == sorted(names)
    assert f'"{names[0]}" is garbled' in result.notes


def test_a_doubtful_header_is_said_and_can_be_settled(read):
    text = "Ada,London\nBob,Leeds\n"
    assert "`header = 0`" in read("t.csv", text).notes
    named = read("t.csv", text, ReadOptions(header=0, columns=("who", "where")))
    assert ("Ada", "where", "London") in named.facts


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('id\tname\n1\t"Weird Al\n2\tdisk 5"\n', ['"Weird Al', 'disk 5"']),
        ('id\tname\n1\t"a ""b"""\n2\t"two\nlines"\n', ['a "b"', "two\nlines"]),
        ('id,name\n1,"a \\"b\\", c"\n2,d\n', ['a "b", c', "d"]),
        ('id,name\n1,"C:\\"\n2,5" disk\n', ["C:\\", '5" disk']),
        ("'id','name'\n'1','a, b'\n'2','c'\n", ["a, b", "c"]),
    ],
)
def test_quoting(write, text, values):
    assert read_table(write("t.txt", text))["name"].to_list() == values


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("4,a,b,c,d,e\n", "6 fields where the header on line 1 has 5"),
        ("4,a\n", "2 fields"),
        ('4,"a"b,c,d,e\n', "quote"),
    ],
)
def test_a_bad_row_stops_the_run_or_is_set_aside(read, row, problem):
    text = HEADER + ROWS[0] + row + ROWS[1] + ROWS[2]
    with pytest.raises(InputError, match=rf"t\.csv, line 3: .*{problem}(.|\n)*--skip-bad-rows"):
        read("t.csv", text)
    result = read("t.csv", text, skip_bad_rows=True)
    assert result.ids == ["1", "2", "3"]
    assert [(line, text) for line, _, text in result.files[0].skipped] == [(3, row.strip())]


def test_an_unclosed_quote_costs_one_row(read):
    text = HEADER + '9,"a,b,c,d\n' + ROWS[0] + ROWS[2]
    with pytest.raises(InputError, match="line 2"):
        read("t.csv", text)
    assert read("t.csv", text, skip_bad_rows=True).ids == ["1", "3"]


def test_a_bad_first_row_does_not_displace_the_header(read):
    with pytest.raises(InputError, match="line 2: 3 fields"):
        read("t.csv", "id,name\n1,Smith, John\n2,Doe, Jane\n")


def test_a_control_character_does_not_make_a_file_binary(read):
    assert ("1", "name", "Ott\x1b[2Jer") in read("t.csv", "id,name\n1,Ott\x1b[2Jer\n").facts


def test_lines_count_breaks_inside_cells(read):
    assert read("t.csv", 'id,a\n1,"x\ny"\n\n2,z\n').lines[("2", "a", "z")] == 5


@pytest.mark.parametrize("text", ["", "\n\n", "id,name\n", ",,\n,,\n", "# nothing here\n"])
def test_an_empty_source_is_an_error(read, text):
    with pytest.raises(InputError, match=r"empty|no records"):
        read("t.csv", text)


def test_a_sample_reads_the_first_rows(read):
    assert read("t.csv", CLEAN, sample=2).ids == ["1", "2"]
    assert read("t.csv", "name,code\nAda,x\nBob,y\nAda,z\n", sample=2).ids == ["x", "y"]


CELL = st.text('ab é,;"\n\t|1', max_size=5)


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_comes_back(write, cells, delimiter):
    # With both in one cell, a quoted row can be exactly two unquoted ones.
    assume(not any("\t" in cell and "\n" in cell for row in cells for cell in row) or delimiter != "\t")
    rows = [(str(number), *row) for number, row in enumerate(cells)]
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows([("id", "a", "b"), *rows])
    table = read_table(write("t.csv", stream.getvalue()))
    assert table.drop(LINE).rows() == [tuple(cell if cell.strip() else None for cell in row) for row in rows]
