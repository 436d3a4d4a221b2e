"""From a picture to a verdict, with its score, box and neighbours."""
