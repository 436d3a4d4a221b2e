"""Keeping names, places and secrets out of a report that will be shared."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from emberwatch.paths import shipped_file
from emberwatch.settings import Settings

_URL = re.compile(r"\b[a-z][a-z0-9+]+://\S+", re.IGNORECASE)
# A path may hold spaces, so it runs to the next punctuation, or to how our messages go on.
_PATH = re.compile(
    r"(?<![\w>])(?:<hidden>[\\/]|[A-Za-z]:[\\/]|\\\\|/(?=\S)).*?"
    r"(?=[:;,'\"] |['\"]| (?:is|does|cannot) |$)"
)
# What the user typed, as the settings' own errors quote it.
_QUOTED = re.compile(r"(?<!\w)(['\"]).*?\1(?!\w)")


class Scrubber:
    """Our own files keep their names. Every other path is left out."""

    def __init__(self, home: Path, settings: Settings, names: Iterable[str] = ()) -> None:
        private = filter(None, (str(home), *_private_values(settings), *names))
        hidden = dict.fromkeys(private, "<hidden>") | {str(shipped_file("-").parent): "<models>"}
        hidden |= {str(home / name): name for name in ("settings.toml", "journal.db", "cases.db")}
        self._hidden = hidden
        longest_first = "|".join(map(re.escape, sorted(hidden, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![\w<])(?:{longest_first})(?![\w>])")

    def scrub(self, text: str) -> str:
        text = _URL.sub("<address>", text)
        text = self._pattern.sub(lambda found: self._hidden[found[0]], text)
        return _QUOTED.sub(_hidden_unless_ours, _PATH.sub("<path>", text))


def _hidden_unless_ours(quoted: re.Match[str]) -> str:
    return quoted[0] if re.fullmatch(r".(<\w+>.*|single quotes).", quoted[0]) else "<hidden>"


def _private_values(settings: Settings) -> Iterator[str | None]:
    sections = (
        *settings.folders,
        *settings.cameras,
        settings.mqtt,
        settings.webhook,
        settings.ntfy,
    )
    for section in filter(None, sections):
        for key in ("path", "leaf_model", "url", "host", "user", "password", "token", "topic"):
            yield getattr(section, key, None)
