"""Trains the fire network and rebuilds all that ships with it: `python -m models.training`."""
