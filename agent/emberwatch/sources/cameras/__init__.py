"""Webcams, network cameras and video files, judged over time: see docs/cameras.md."""
