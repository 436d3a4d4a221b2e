import numpy as np
import pytest

from emberwatch.descriptors.color_layout import color_layout
from emberwatch.descriptors.color_structure import color_structure
from emberwatch.descriptors.color_temperature import chromaticity, color_temperature, kelvin
from emberwatch.descriptors.edge_histogram import edge_codes, edge_histogram
from emberwatch.descriptors.scalable_color import scalable_color
from emberwatch.descriptors.texture_browsing import analyse_texture, texture_browsing
from tests.descriptors.references import GOLDEN, pixels_of

FORMS = {
    "CS256": color_structure,
    "CS128": lambda pixels: color_structure(pixels, 128),
    "CS64": lambda pixels: color_structure(pixels, 64),
    "CS32": lambda pixels: color_structure(pixels, 32),
    "SC256": scalable_color,
    "SC64_3": lambda pixels: scalable_color(pixels, 64, dropped_planes=3),
    "CL12": color_layout,
    "CL192": lambda pixels: color_layout(pixels, 64, 64),
    "EH80": lambda pixels: edge_codes(pixels).ravel(),
    "EH150": edge_histogram,
    "CT": color_temperature,
    "CT_kelvin": kelvin,
    "CT_xy": chromaticity,
    "TB": texture_browsing,
    "TB_credit": lambda pixels: analyse_texture(pixels).credit,
}
DEFINED = [
    (name, form)
    for name, expected in GOLDEN.items()
    for form in FORMS
    if expected[form] is not None and (expected["TB_stable"] or not form.startswith("TB"))
]


@pytest.mark.parametrize(("name", "form"), DEFINED)
def test_equals_the_reference(name, form):
    np.testing.assert_allclose(FORMS[form](pixels_of(name)), GOLDEN[name][form], rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", [name for name in GOLDEN if not GOLDEN[name]["TB_stable"]])
def test_flat_and_tiny_pictures_have_no_texture(name):
    assert texture_browsing(pixels_of(name)).tolist() == [0, 0, -1, 0, -1]
