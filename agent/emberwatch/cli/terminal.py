"""Making arguments and output behave on Windows as they do elsewhere."""

import io
import os
import sys


def prepare_output() -> None:
    """A windowed program has no streams, and a Windows pipe cannot spell every file name."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def arguments() -> list[str]:
    """Windows shells leave wildcards to the program."""
    given = sys.argv[1:]
    return [each for text in given for each in expanded(text)] if os.name == "nt" else given


def expanded(text: str) -> list[str]:
    """Only * and ?. Typer would also rewrite `photo[1].jpg`, and `$$` or `%%` in a password."""
    import glob

    if "://" in text or not {"*", "?"} & set(text):
        return [text]
    return sorted(glob.glob(text.replace("[", "[[]"), recursive=True)) or [text]  # noqa: PTH207
