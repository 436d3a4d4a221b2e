"""Checks of everything that an alert depends on. `examination.examine` runs them all."""
