"""Labelled pictures, shipped and the user's own, and the search for the nearest of them."""
