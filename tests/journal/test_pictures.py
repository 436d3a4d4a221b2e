import random
from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.journal import pictures
from emberwatch.journal.journal import Journal
from emberwatch.journal.pictures import Filter
from emberwatch.journal.records import NotInJournal
from emberwatch.verdicts import Place, Verdict
from tests.journal.sightings import START, HandClock, photo

SOURCES = ["/a", "/b", "/\udcff"]
TIMES = [START + 8 * 3600 * n for n in range(-8, 9)]
filters = st.builds(
    Filter,
    st.sets(st.sampled_from(Verdict)),
    st.sampled_from([None, *SOURCES, "/unknown"]),
    st.none() | st.sampled_from(TIMES),
    st.none() | st.sampled_from(TIMES),
)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """With many ties, in score and in time."""
    pick = random.Random(0).choice
    with Journal(tmp_path_factory.mktemp("filled"), clock=HandClock()) as journal:
        for _ in range(200):
            taken = datetime.fromtimestamp(pick(TIMES), UTC)
            facts = {"score": pick([0.1, 0.5, 0.9]), "place": pick([None, Place(1, 2)]), "seed": 1}
            journal.record(photo(pick(list(Verdict)), source=pick(SOURCES), taken=taken, **facts))
        yield journal, journal.pictures.many(range(1, 201))


def time_of(picture):
    return picture.taken.timestamp() if picture.taken else picture.seen


def matching(everything, wanted):
    return [
        picture
        for picture in everything
        if picture.verdict in (wanted.verdicts or list(Verdict))
        and wanted.source in (None, picture.source)
        and (wanted.since or 0) <= time_of(picture) < (wanted.until or 1e12)
    ]


@given(filters, st.sampled_from(["score", "newest"]), st.integers(5, 70), st.sampled_from([0, 999]))
def test_pages_are_the_filtered_pictures_in_order(filled, wanted, order, limit, few):
    journal, everything = filled
    key = time_of if order == "newest" else lambda picture: picture.score or -1
    expected = sorted(matching(everything, wanted), key=lambda p: (key(p), p.id), reverse=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pictures, "WALK_PER_PAGE", few)
        pages = [journal.pictures.page(wanted, order, limit=limit)]
        while pages[-1].next:
            pages.append(journal.pictures.page(wanted, order, pages[-1].next, limit))
    assert [picture for page in pages for picture in page.pictures] == expected
    assert all(len(page.pictures) == limit for page in pages[:-1])


@given(filters)
def test_counts_and_places_agree_with_the_pictures(filled, wanted):
    journal, everything = filled
    expected = matching(everything, wanted)
    assert +journal.pictures.counts(wanted) == Counter(picture.verdict for picture in expected)
    scores = {picture.id: picture.score for picture in expected if picture.place}
    found = [scores[position.picture] for position in journal.pictures.places(wanted, limit=20)]
    assert found == sorted(scores.values(), reverse=True)[:20]


@pytest.mark.parametrize("picture", [0, -1, 10**30])
def test_an_unknown_picture_is_named(journal, picture):
    for read in (journal.pictures.get, journal.evidence.thumbnail):
        with pytest.raises(NotInJournal, match=str(picture)):
            read(picture)
