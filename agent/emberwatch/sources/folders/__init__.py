"""Folders as sources: events wake the watcher, and a survey against the journal is the truth."""
