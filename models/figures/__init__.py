"""Measures the shipped detector and writes the tables of the model card."""
