from tests.journal.sightings import clock, journal  # noqa: F401
