"""Emberwatch: offline fire and smoke detection. See docs/python.md for the API."""

import os
from importlib import import_module

# onnxruntime reads this once, at import; child processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.1.0"

# Resolved on first use, so that `--help` and `status` load no numpy.
_PUBLIC = {
    "Box": "verdicts",
    "Detector": "detection.detector",
    "EmberwatchError": "errors",
    "Judgement": "verdicts",
    "Sensitivity": "verdicts",
    "Verdict": "verdicts",
}
__all__ = [*_PUBLIC]


def __getattr__(name: str) -> object:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)
