"""The daemon: it wires sources to detection, the journal and alerts."""
