"""Files that crash, hang or bloat whichever child process opens them, by their names."""

import os

_ON_START = """
import faulthandler, os, sys, time

def on_event(event, arguments):
    name = os.path.basename(str(arguments[0])) if event == "open" else ""
    if name == "crash.jpg":
        faulthandler._sigsegv()
    if name == "bloat.jpg":
        ballast = b"x" * 400_000_000
    if name in ("hang.jpg", "bloat.jpg"):
        open(str(arguments[0]) + ".opened", "w").close()
        time.sleep(600)

sys.addaudithook(on_event)
"""


def poison_children(folder, monkeypatch):
    """From now on, Python processes that this one starts fall to crash, hang and bloat.jpg."""
    (folder / ".site").mkdir()
    (folder / ".site" / "sitecustomize.py").write_text(_ON_START)
    monkeypatch.setenv("PYTHONPATH", str(folder / ".site"), prepend=os.pathsep)
