"""Which descriptor suits a set of pictures: cross-validation and its report."""
