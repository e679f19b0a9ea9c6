import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from methodlab.backend.errors import InputError
from methodlab.backend.files import photos
from methodlab.backend.files.albums import Album
from methodlab.backend.files.photos import read_photo

PHOTO = Image.fromarray(np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8))
GREY = PHOTO.convert("L")


def saved(image, kind="PNG", **options):
    image.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(("orientation", "turn"), [(3, 180), (6, 90), (8, 270)])
def test_a_rotated_photo_is_turned_upright(kind, orientation, turn):
    (exif := Image.Exif())[0x0112] = orientation
    found = read_photo(saved(PHOTO.rotate(turn, expand=True), kind, exif=exif, lossless=True), "a")
    assert np.array_equal(found, PHOTO)


@pytest.mark.parametrize(
    "content",
    [
        saved(GREY),
        saved(GREY.convert("LA")),
        saved(GREY.convert("P"), "GIF"),
        saved(GREY.convert("CMYK"), "TIFF"),
        saved(Image.fromarray(np.asarray(GREY, np.uint16) * 257)),
        saved(Image.fromarray(np.asarray(GREY, np.float32) / 255), "TIFF"),
    ],
    ids=["8-bit", "alpha", "palette", "cmyk", "16-bit", "float"],
)
def test_grey_in_any_mode_gives_the_same_rgb(content):
    assert np.array_equal(read_photo(content, "a"), GREY.convert("RGB"))


def test_what_is_transparent_is_white():
    assert read_photo(saved(Image.new("RGBA", (2, 2))), "a").getpixel((0, 0)) == (255, 255, 255)


def test_a_huge_photo_is_reduced_and_one_over_the_limit_is_refused(monkeypatch):
    content = saved(PHOTO.resize((3000, 1800)), "JPEG")
    assert read_photo(content, "a", 100).size == (100, 60)
    monkeypatch.setattr(photos, "MOST_PIXELS", 5_000_000)
    with pytest.raises(InputError, match="big is over the limit of 5,000,000 pixels"):
        read_photo(content, "big", 100)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>", "none of JPEG"),
        (saved(PHOTO)[:200], "cut short"),
        (b"1234ftypheic", "HEIC"),
        (saved(PHOTO, "AVIF").replace(b"pitm", b"xxxx"), "damaged"),
    ],
    ids=["empty", "text", "cut", "heic", "avif"],
)
def test_an_unreadable_photo_is_named(content, cause):
    with pytest.raises(InputError, match=f"holiday .*{cause}"):
        read_photo(content, "holiday")


@given(st.sampled_from(photos._FORMATS), st.integers(0, 160), st.binary(max_size=3))
def test_damage_gives_a_photo_or_a_message(kind, place, junk):
    whole = saved(PHOTO, kind)
    try:
        assert read_photo(whole[:place] + junk + whole[place + 3 :], "holiday", 64).mode == "RGB"
    except InputError as error:
        assert "holiday" in str(error)


def test_a_photo_is_found_however_its_path_is_written():
    names = ["a/000042.JPG", "a/x.png", "b/x.png", "__MACOSX/a/._x.png", "notes.txt"]
    album = Album("all", {"all.zip": zipped(dict.fromkeys(names, saved(PHOTO)))})
    assert album.photos == names[:3] and album.photo("a/x.png").size == PHOTO.size
    written = ["42", "C:\\me\\A\\000042.jpg", "/else/b/X.png", "y.png"]
    assert list(map(album.find, written)) == [names[0], names[0], names[2], None]
    with pytest.raises(InputError, match=r"could be a/x\.png, b/x\.png"):
        album.find("x.png")


@pytest.mark.parametrize(
    ("files", "cause"),
    [({"a.zip": b"PK"}, "damaged"), ({"a.tar": b""}, "Unpack"), ({"a.csv": b""}, "no photo")],
)
def test_an_album_without_photos_says_why(files, cause):
    with pytest.raises(InputError, match=cause):
        Album("all", files)
