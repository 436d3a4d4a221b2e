"""Extractors turn a picture into a vector, distances compare vectors, descriptors pair them."""
