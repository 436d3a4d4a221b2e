import os
import struct
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base

from emberwatch.pictures import limits
from emberwatch.pictures.jpeg import without_fine_scans
from emberwatch.pictures.loading import FRAMES_JUDGED, load_frames, load_picture
from emberwatch.pictures.picture import UnreadablePicture
from tests.pictures.samples import (
    ANIMATED,
    FORMATS,
    animation,
    difference,
    encoded,
    flat_jpeg,
    photo,
    png_chunk,
)


def refusal(source):
    with pytest.raises(UnreadablePicture) as raised:
        load_frames(source, at_least=224)
    return raised.value


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_is_read_by_its_content_whatever_its_name(kind, tmp_path):
    path = tmp_path / "Пожар 火事 🔥.TXT"
    path.write_bytes(encoded(photo(), kind))
    [picture] = load_frames(path)
    assert picture.full_size == (160, 120)
    assert difference(picture.image, photo()) < 10


@given(
    kind=st.sampled_from(["JPEG", "BMP"]),
    size=st.tuples(st.integers(1, 700), st.integers(1, 700)),
    at_least=st.integers(1, 300),
)
def test_the_shorter_side_is_reduced_to_between_once_and_twice_the_wish(kind, size, at_least):
    picture = load_picture(encoded(photo(size), kind), at_least)
    assert picture.full_size == size
    assert min(at_least, *size) <= min(picture.image.size) <= 2 * at_least


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_reducing_averages_fine_detail(kind):
    stripes = Image.frombytes("L", (512, 512), b"\x00\xff" * (512 * 256))
    darkest, brightest = load_picture(encoded(stripes, kind), 64).image.getextrema()[0]
    assert 124 <= darkest <= brightest <= 131


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
def test_skipping_a_progressive_jpegs_fine_scans_changes_no_pixel(mode, subsampling):
    image = photo((403, 320), grain=0.3).convert(mode)
    options = {"subsampling": subsampling, "restart_marker_rows": 3}
    baseline = encoded(image, "JPEG", **options)
    progressive = encoded(image, "JPEG", progressive=True, **options)
    first_component = ord("C") if mode == "CMYK" else 1
    assert len(without_fine_scans(progressive, first_component)) < len(progressive)
    assert load_picture(progressive, 40) == load_picture(baseline, 40)


def test_a_heic_thumbnail_never_stands_in_for_the_picture():
    stripes = Image.frombytes("L", (256, 256), b"\x00\xff" * (256 * 128)).convert("RGB")
    assert load_picture(encoded(stripes, "HEIF", thumbnails=[100]), 64).image.size == (64, 64)


@pytest.mark.parametrize("kind", ANIMATED)
def test_every_frame_of_a_short_animation_is_returned(kind):
    frames = [photo((64, 48), seed) for seed in range(3)]
    pictures = load_frames(animation(frames, kind))
    assert all(difference(p.image, f) < 12 for p, f in zip(pictures, frames, strict=True))
    assert difference(load_picture(animation(frames, kind)).image, frames[0]) < 12


def test_a_long_animation_is_sampled_from_its_first_frame_to_its_last():
    frames = [Image.new("L", (8, 8), level) for level in range(200)]
    levels = [p.image.getpixel((0, 0))[0] for p in load_frames(animation(frames, "GIF"))]
    assert (len(levels), levels[0], levels[-1]) == (FRAMES_JUDGED, 0, 199)
    assert {after - before for before, after in zip(levels, levels[1:], strict=False)} <= {6, 7}  # noqa: RUF007


def test_the_frames_of_a_large_animation_share_one_memory_budget():
    pages = [Image.new("1", (1400, 1000))] * 40
    pictures = load_frames(encoded(pages[0], "TIFF", save_all=True, append_images=pages[1:]))
    assert {(p.image.size, p.full_size) for p in pictures} == {((700, 500), (1400, 1000))}


def test_pages_may_differ_in_size_and_mode():
    pages = [photo((60, 40)), Image.new("L", (30, 90), 9), Image.new("CMYK", (20, 20))]
    pictures = load_frames(animation(pages, "TIFF"))
    assert [(p.full_size, p.image.mode) for p in pictures] == [(p.size, "RGB") for p in pages]


def test_a_phones_gain_map_is_no_frame():
    mpo = encoded(photo(), "MPO", save_all=True, append_images=[Image.new("RGB", (80, 60))])
    [picture] = load_frames(mpo)
    assert difference(picture.image, photo()) < 5


def test_a_tiffs_leading_thumbnail_is_passed_over():
    thumbnail, page = photo((16, 12), seed=1), photo()
    page.encoderinfo = {"tiffinfo": {Base.NewSubfileType: 0}}
    marked = {"tiffinfo": {Base.NewSubfileType: 1}}
    tiff = encoded(thumbnail, "TIFF", save_all=True, append_images=[page], **marked)
    assert [picture.full_size for picture in load_frames(tiff)] == [(160, 120)]
    assert load_picture(tiff).full_size == (160, 120)
    assert "only a thumbnail" in str(refusal(encoded(thumbnail, "TIFF", **marked)))


def tiff_with(**tags):
    directory = TiffImagePlugin.ImageFileDirectory_v2()
    directory.update({Base[name]: value for name, value in tags.items()})
    return encoded(photo(), "TIFF", tiffinfo=directory)


@pytest.mark.parametrize(
    "raw",
    [
        pytest.param(tiff_with(DNGVersion=b"\1\4\0\0"), id="DNG"),
        pytest.param(tiff_with(NewSubfileType=1, SubIFDs=8), id="NEF"),
        pytest.param(tiff_with(Make="SAMSUNG", SubIFDs=8), id="SRW"),
        pytest.param(b"II*\0\x10\0\0\0CR\x02\0" + bytes(99), id="CR2"),
        pytest.param(b"\0\0\0\x18ftypcrx \0\0\0\1crx isom", id="CR3"),
        pytest.param(b"FUJIFILMCCD-RAW 0201", id="RAF"),
        pytest.param(b"IIRO\x08\0\0\0" + bytes(99), id="ORF"),
        pytest.param(b"IIU\0\x18\0\0\0" + bytes(99), id="RW2"),
    ],
)
def test_camera_raw_is_refused_and_not_judged_by_its_thumbnail(raw):
    error = refusal(raw)
    assert "camera RAW" in str(error)
    assert not error.unfinished


@pytest.mark.parametrize(
    ("data", "cause", "unfinished"),
    [
        (b"", "empty", True),
        (b"\xff\xd8", "not a JPEG, PNG", True),
        (bytes(5000), "start is missing", True),
        (b"<html><body>404 Not Found</body></html>", "not a JPEG, PNG", False),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a JPEG, PNG", False),
        (b"\0\0\0\x0cJXL \r\n\x87\n" + bytes(20), "JPEG XL", False),
        (b"\0\0\0\x18ftypisom\0\0\0\0isommp42", "a video", False),
        (b"\x89PNG\r\n\x1a\n" + b"junk" * 9, "damaged or unsupported PNG", True),
    ],
    ids=range(8),
)
def test_what_is_no_picture_is_refused_with_its_cause(data, cause, unfinished):
    error = refusal(data)
    assert cause in str(error)
    assert error.unfinished is unfinished


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    assert "cannot read the file" in str(refusal(tmp_path / "gone.jpg"))
    assert not refusal(tmp_path / "gone.jpg").unfinished
    assert "not a regular file" in str(refusal(tmp_path))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes in the file system")
def test_a_named_pipe_is_not_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    assert "not a regular file" in str(refusal(tmp_path / "pipe.jpg"))


def png_claiming(width, height):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    real = encoded(photo(), "PNG")
    return real[:8] + header + real[8 + len(header) :]


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: png_claiming(10_000, 8_000), "80 megapixels, and the limit is 70"),
        (lambda: flat_jpeg(20_000, 15_000)[:999], "300 megapixels, and the limit is 260"),
        (lambda: flat_jpeg(10_000, 8_000, progressive=True)[:999], "70 for a progressive JPEG"),
    ],
)
def test_too_many_pixels_are_refused_before_any_is_decoded(make, limit, monkeypatch):
    data, allocations = make(), []
    monkeypatch.setattr(Image.core, "new", lambda *request: allocations.append(request))
    error = refusal(data)
    assert limit in str(error)
    assert not error.unfinished
    assert not allocations


def test_too_many_bytes_are_refused(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert "limit is 250 MB" in str(refusal(tmp_path / "huge.jpg"))


def test_too_many_frames_are_refused():
    frame = b",\0\0\0\0\1\0\1\0\0\x02\x02\x44\x01\0"
    gif = b"GIF89a\1\0\1\0\x80\0\0" + bytes(6) + frame * (limits.MAX_FRAMES + 1) + b";"
    assert "10,001 frames" in str(refusal(gif))


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory as Linux reports it")
def test_a_200_megapixel_jpeg_takes_under_300_mb_and_no_numpy(tmp_path):
    (tmp_path / "phone.jpg").write_bytes(flat_jpeg(16_320, 12_240))
    program = """if True:
        import sys, pathlib
        from emberwatch.pictures.loading import load_picture
        for at_least in (224, None):
            print(*load_picture(pathlib.Path(sys.argv[1]), at_least).image.size)
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        print("numpy" in sys.modules)
    """
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path / "phone.jpg"])
    reduced, largest, peak_kb, numpy = output.decode().splitlines()
    assert (reduced, largest, numpy) == ("340 255", "4080 3060", "False")
    assert int(peak_kb) < 300_000
