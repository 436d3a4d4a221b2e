"""The constants of the MPEG-7 extractors, kept in mpeg7.json beside this file."""

import json
from importlib.resources import files
from typing import Any

TABLES: dict[str, Any] = json.loads(files(__package__).joinpath("mpeg7.json").read_bytes())
