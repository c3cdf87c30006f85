"""Small files that would fill the memory are refused by a process that stays small."""

import gzip
import lzma
import subprocess
import sys
import zipfile

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")

CAP_MB = 1200
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
LAUGHS = (
    '<!DOCTYPE a [<!ENTITY e0 "ha">'
    + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    + "]>"
)
# A thread keeps the cap, since Polars does not start under a limit on address space.
CAPPED = f"""
import os, re, sys, threading, time
import kgweld

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10

def watch():
    while peak() < {CAP_MB}:
        time.sleep(0.02)
    os._exit(9)

threading.Thread(target=watch, daemon=True).start()
for file in sys.argv[1:]:
    try:
        kgweld.fuse([file])
    except kgweld.InputError as error:
        print(str(error).splitlines()[0], flush=True)
assert peak() < {CAP_MB}
"""


def test_bombs_are_refused_under_a_cap_on_memory(tmp_path):
    rows, line = b"1,a\n" * (1 << 22), b"<a:s> <a:p> <a:o> .\n" * (1 << 19)
    bombs = {
        "rows.csv.gz": (gzip.compress(rows) * 300, "unpack"),
        "spaces.json.xz": (lzma.compress(b" " * (1 << 24), preset=1) * 300, "unpack"),
        "line.nt.gz": (gzip.compress(b"a" * (1 << 24)) * 300, "unpack"),
        "lines.ttl.xz": (lzma.compress(line, preset=1) * 300, "unpack"),
        "deep.json": (b"[" * 10_000_000, "nested"),
        "deep.jsonld": (b'{"@graph":' * 1_000_000, "nested"),
        "deep.xml": (b"<a>" * 3_000_000, "nested"),
        "laughs.xml": (f"{LAUGHS}<a><b>&e12;</b></a>".encode(), "amplification"),
        "laughs.graphml": (
            f'{LAUGHS}<graphml><graph><node id="&e12;"/></graph></graphml>'.encode(),
            "amplification",
        ),
        "laughs.rdf": (
            f'{LAUGHS}<r:RDF xmlns:r="{RDF}"><r:Bag r:value="&e12;"/></r:RDF>'.encode(),
            "amplification",
        ),
    }
    for name, (content, _) in bombs.items():
        (tmp_path / name).write_bytes(content)
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b" " * (300 << 20))
    causes = {name: cause for name, (_, cause) in bombs.items()} | {"book.xlsx": "unpack"}
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *causes], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for (name, cause), said in zip(causes.items(), done.stdout.splitlines(), strict=True):
        assert name in said and cause in said
