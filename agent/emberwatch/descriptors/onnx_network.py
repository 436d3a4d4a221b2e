"""Opens a shipped network in onnxruntime."""

from pathlib import Path
from typing import TYPE_CHECKING

from emberwatch.errors import EmberwatchError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


class DamagedModel(EmberwatchError):
    """A network's file is missing or cannot be loaded."""


def open_network(path: Path) -> "InferenceSession":
    """A session on one thread: idle pool threads spin, and cost more than they save."""
    import onnxruntime  # here, so that work on stored vectors does not pay for it

    # Older Windows builds ignore ORT_DISABLE_TELEMETRY and have only this switch.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise DamagedModel(f"cannot load the model {path}: {error}. Reinstall.") from error
