from io import BytesIO

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from emberwatch.pictures.drawing import thumbnail_jpeg
from emberwatch.verdicts import Box
from tests.pictures.samples import photo

fractions = st.floats(0, 1)


def test_the_box_surrounds_the_evidence_and_leaves_the_original_alone():
    image = Image.new("RGB", (400, 200), "red")
    drawn = Image.open(BytesIO(thumbnail_jpeg(image, Box(0.25, 0.25, 0.75, 0.75))))
    on_the_line, just_inside = drawn.getpixel((98, 100)), drawn.getpixel((104, 100))
    assert on_the_line[1] > 150 > on_the_line[0]
    assert just_inside[0] > 200 > just_inside[1]
    assert image.getcolors() == [(400 * 200, (255, 0, 0))]


@given(
    size=st.tuples(st.integers(1, 900), st.integers(1, 900)),
    box=st.builds(Box, fractions, fractions, fractions, fractions),
)
def test_any_box_on_any_picture_fits_the_side_and_is_never_enlarged(size, box):
    drawn = Image.open(BytesIO(thumbnail_jpeg(photo(size), box, side=100)))
    assert max(drawn.size) == min(100, max(size))


def test_no_metadata_is_carried_over():
    image = photo()
    image.info["comment"] = b"home address"
    assert b"home address" not in thumbnail_jpeg(image)
