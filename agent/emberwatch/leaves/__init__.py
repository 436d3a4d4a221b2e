"""Ranking tree species from a photo of a leaf. See docs/leaves.md."""
