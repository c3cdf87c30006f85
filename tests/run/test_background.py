"""Python ends cleanly while a crew is at work."""

import subprocess
import sys

ENDING = """
import threading
from kgweld.progress import step
from kgweld.run.background import Crew

def work():
    try:
        with step("Score") as advance:
            while True:
                started.set()
                advance()
    finally:
        print("given up")

started = threading.Event()
Crew().take(work)
started.wait()
"""


def test_the_work_is_given_up_before_python_ends():
    ended = subprocess.run([sys.executable, "-c", ENDING], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "given up\n", "")
