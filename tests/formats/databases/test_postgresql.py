import io
import re
import socket
import traceback
import zipfile
from pathlib import Path
from urllib.parse import quote

import polars as pl
import pytest
from typer.testing import CliRunner

import kgweld
from kgweld import InputError
from kgweld.cli.verbs import app
from kgweld.formats.databases.address import as_address
from kgweld.formats.files import File
from kgweld.formats.sources import name_sources

PEOPLE = """
CREATE TABLE people (id integer PRIMARY KEY, name text); INSERT INTO people VALUES (1, 'Ada'), (2, 'Bo');
CREATE TABLE claims (source text, entity text, attribute text, value text);
INSERT INTO claims VALUES ('a', 'x', 'size', '1'), ('b', 'x', 'size', '1'), ('c', 'x', 'size', '2');
"""


def leaks(server, text):
    return [word for word in re.findall(r"\w+", server.password) if word in text]


def unpacked(data):
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        return " ".join(unpacked(archive.read(name)) for name in archive.namelist())
    for mark, read in (b"PAR1", pl.read_parquet), (b"ARROW1", pl.read_ipc):
        if data.startswith(mark):
            return str(read(data).to_dict(as_series=False))
    return data.decode("latin-1")


def test_values_are_as_the_database_writes_them(server, read):
    values = {
        "numeric(9,3)": ("'1.5'", "1.500"),
        "numeric": ("123456789012345678901234567890.10", "123456789012345678901234567890.10"),
        "float8": ("0.1::float8 + 0.2", "0.30000000000000004"),
        "date": ("'2024-02-01'", "2024-02-01"),
        "timestamptz": ("'2024-02-01 12:00+02'", "2024-02-01 10:00:00+00"),
        "interval": ("'90 minutes'", "PT1H30M"),
        "boolean": ("false", "false"),
        "char(5)": ("'ab'", "ab"),
        "bytea": ("'\\x00ff'", "00ff"),
        "json": ("""'{"b":  1.50}'""", '{"b":  1.50}'),
        "inet": ("'192.0.2.1'", "192.0.2.1"),
        "float8[]": ("'{2,1.5}'", "{2,1.5}"),
        "int[][]": ("'{{1,2},{3,4}}'", "{{1,2},{3,4}}"),
        "text[]": ("""ARRAY['a,b', NULL, 'c"\\']""", "a,b", 'c"\\'),
        "int[]": ("'{}'",),
    }
    name = server.create(f"""
        CREATE TABLE t (id integer PRIMARY KEY, {", ".join(f'"{kind}" {kind}' for kind in values)});
        INSERT INTO t VALUES (1, {", ".join(given for given, *_ in values.values())});
        INSERT INTO t (id) VALUES (2);
    """)
    with server.connect(name) as connection:
        for setting in "DateStyle = German", "TimeZone = 'Asia/Tokyo'", "extra_float_digits = -3":
            connection.execute(f"ALTER DATABASE {name} SET {setting}")
    expected = {("1", kind, text) for kind, (_, *texts) in values.items() for text in texts}
    assert read(server.url(name)).facts == expected | {("1", "id", "1"), ("2", "id", "2")}


def test_schemas_partitions_and_heirs_give_each_row_once(server, read):
    url = server.url(
        server.create("""
        CREATE SCHEMA "Old";
        CREATE TABLE logs (id integer PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF logs FOR VALUES FROM (0) TO (10);
        CREATE TABLE "Old".towns (name text PRIMARY KEY, gone text, log integer REFERENCES logs);
        CREATE TABLE "Old".capitals (PRIMARY KEY (name)) INHERITS ("Old".towns);
        ALTER TABLE "Old".towns DROP gone;
        INSERT INTO logs VALUES (1); INSERT INTO "Old".towns VALUES ('Ica', 1);
        INSERT INTO "Old".capitals VALUES ('Lima');
    """)
    )
    found = read(url)
    assert found.ids == ["1", "Ica", "Lima"]
    assert [file.path for file in found.files] == [
        f"postgresql:s#{t}" for t in ("Old.capitals", "Old.towns", "logs")
    ]
    assert ("Ica", "log", ">1") in found.facts
    assert read(f"{url}?schema=Old").ids == ["Ica", "Lima"]
    assert read(f"{url}?schema=public").ids == ["1"]


def test_all_tables_are_of_one_moment_and_nothing_can_be_written(server, read):
    from kgweld.formats.databases.postgresql import snapshot

    name = server.create(f"{PEOPLE} CREATE SEQUENCE n; CREATE VIEW counting AS SELECT nextval('n')")
    with snapshot(as_address(server.url(name)), File(Path(name))) as ((claims, people), fetch):
        fetch(claims)
        with server.connect(name) as writer:
            writer.execute("DELETE FROM people")
        assert fetch(people).height == 2
    with pytest.raises(InputError, match="read-only transaction"):
        read(server.url(name) + "?tables=counting")


def test_a_table_that_may_not_be_read_is_an_error(server, read):
    name = server.create(f"{PEOPLE} CREATE ROLE guest LOGIN PASSWORD 'open'; GRANT SELECT ON people TO guest")
    with pytest.raises(InputError, match=r"permission denied for table claims\.\n.*\?tables="):
        read(server.url(name, "guest:open"))
    assert read(server.url(name, "guest:open") + "?tables=people").ids == ["1", "2"]


def test_every_spelling_of_a_url_names_the_database_and_hides_the_password(server, monkeypatch, read):
    name, secret = server.create(PEOPLE), server.password
    bare = server.url(name, "postgres")
    for url in (
        server.url(name),
        server.url(name, f"postgres:{secret}"),
        f"{bare}?password={secret}",
        f"postgres:///{name}?host=127.0.0.1&port={server.port}&user=postgres&password={quote(secret)}",
        server.url(name).replace("postgresql", "postgresql+psycopg"),
    ):
        (plain,), (named,) = name_sources([url]), name_sources([f"crm={url}"])
        assert (plain.name, named.name, plain.address, named.address) == (name, "crm", bare, bare)
        assert not leaks(server, repr(plain))
        assert "1" in read(url).ids
    monkeypatch.setenv("PGPASSWORD", secret)
    assert "1" in read(bare).ids


def test_no_password_is_in_any_output(server, write, tmp_path, caplog):
    caplog.set_level("DEBUG")
    seeds = """CREATE VIEW seeds AS SELECT 'Cy' AS "left", 2 AS "right";"""
    name, out = server.create(PEOPLE + seeds), tmp_path / "out"
    url, other = server.url(name), write("others.csv", "name\nAda\nCy\n")
    with_query = f"{server.url(name, 'postgres')}?password={server.password}&sslpassword={server.password}"
    printed = ""
    for arguments in (
        ["fuse", url, f"again={with_query}", other, "-o", out / "run"],
        ["fuse", url, other, "-o", out / "dry", "--dry-run"],
        ["export", out / "run", "-o", out / "run.nq"],
        ["align", url, other, "-o", out / "clusters.csv"],
        ["match", url, other, "-o", out / "mappings.sssom.tsv"],
        ["reason", url, "-o", out / "closure.nt"],
        ["resolve", f"{url}?table=claims", "-o", out / "truths.csv"],
        ["query", url, f"SELECT ?name {{ ?row {name}:name ?name }}"],
    ):
        result = CliRunner().invoke(app, list(map(str, arguments)))
        assert result.exit_code == 0, (arguments[0], result.output)
        printed += result.output
    kgweld.fuse([url, other], out / "seeded", seeds=f"{url}?table=seeds")
    assert "Ada" in printed and not leaks(server, printed + caplog.text)
    for file in filter(Path.is_file, out.rglob("*")):
        assert not leaks(server, f"{file} {unpacked(file.read_bytes())}"), file


def test_no_password_is_in_any_error(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name, secret = server.create(PEOPLE), server.password
    url, place = server.url(name), f"127.0.0.1:{server.port}"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        mistakes = {
            server.url(name, f"postgres:{secret}x"): "password authentication failed",
            server.url("missing"): "does not exist",
            url.replace(str(server.port), str(closed.getsockname()[1])): "refused",
            f"{url}?tables=nothing": "no table",
            f"{url}?{secret}": "URL cannot be read",
            f"{url}?password=a&{secret}": "URL cannot be read",
            server.url(name, f"postgres:{secret}/x"): "URL cannot be read",
            server.url(name, f"postgres:1?{secret}"): "URL cannot be read",
            f"postgresql://postgres:{secret}": "URL cannot be read",
            f"mysql://root:{secret}@{place}/{name}": "address cannot be used",
            f"crm=postgresql:/postgres:{secret}@{place}": "address cannot be used",
            f"password={secret} host=127.0.0.1": "address cannot be used",
            Path(url): "address cannot be used",
        }
        for source, words in mistakes.items():
            with pytest.raises(InputError, match=words) as caught:
                kgweld.align([source])
            assert not leaks(
                server, "".join(traceback.format_exception(caught.value)) + repr(vars(caught.value))
            )
            assert caught.value.__context__ is None
    for arguments in (
        ["resolve", f"{url}?table=people", "-o", "truths.csv"],
        ["resolve", url, url, "-o", "truths.csv"],
        ["align", url, "-o", url],
        ["align", url, "--seeds", url, "-o", "clusters.csv"],
        ["align", url, "--min-probability", url, "-o", "clusters.csv"],
        ["fuse", url, "-o", url],
        ["export", url, "-o", "graph.ttl"],
        ["query", url],
        [url],
    ):
        result = CliRunner().invoke(app, arguments)
        assert result.exit_code in (1, 2) and result.output, arguments
        assert not leaks(server, result.output), result.output
    assert not list(tmp_path.iterdir())
