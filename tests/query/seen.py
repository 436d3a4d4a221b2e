"""A journal filled as the agent fills it."""

from emberwatch import Judgement, Verdict
from emberwatch.cases.views import read_view
from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.journal.records import FileFacts, Sighting
from emberwatch.pictures.loading import load_picture

UNREADABLE = Judgement(Verdict.UNREADABLE, error="the file is empty")


def judged(file, verdict=Verdict.CLEAR, taken=None):
    vectors = Descriptor.parse(DEFAULT_DESCRIPTOR).vectors(read_view(file))
    return Judgement(verdict, 0.5, taken=taken, vectors=vectors, image=load_picture(file).image)


def see(journal, file, source="north", judgement=None):
    """Record the file, and return its id."""
    facts = FileFacts(str(file), file.stat().st_size, file.stat().st_mtime_ns)
    return journal.record(Sighting(source, judgement or judged(file), facts)).picture
