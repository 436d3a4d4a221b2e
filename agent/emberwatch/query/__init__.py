"""Similarity queries over the cases and the journal, from Python and from SQL."""
