import subprocess
import sys
import tempfile

from kgweld.scratch import scratch_folder

DIES = """
import os
from kgweld.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "table").touch()
    os._exit(0)
"""


def test_a_killed_jobs_tables_go_and_a_live_ones_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (other := tmp_path / "kgweld-notes").mkdir()
    with scratch_folder() as live:
        subprocess.run([sys.executable, "-c", DIES], check=True)
        (left,) = tmp_path.rglob("table")
        with scratch_folder():
            assert live.is_dir() and not left.parent.parent.exists()
    assert list(tmp_path.iterdir()) == [other]
