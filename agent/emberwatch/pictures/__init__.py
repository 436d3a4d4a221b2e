"""Bytes to upright sRGB pictures: the only place that decodes stills."""
