"""The names of the two methods, apart so that the command line can load them quickly."""

from enum import StrEnum


class Method(StrEnum):
    # PHOG and HAAR of the whole picture, as published.
    PAPER = "paper"
    # The leaf found and stood upright; pretrained networks; its outline; the place.
    BEST = "best"
