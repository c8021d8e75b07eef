import io
from pathlib import Path

import numpy as np
import PIL.Image
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import crop, reid, reid_json, save
from reid_plugins import InputError, Observation, Pipeline, decode_image, read_image

PICTURE = crop(1)
GREY = PICTURE[..., 1]


@pytest.mark.parametrize("name", ["a.PNG", "ü 人.bmp", "a.tiff", "a.ppm", "a.webp"])
def test_lossless_formats(name):
    PIL.Image.fromarray(PICTURE).save(name, lossless=True)
    np.testing.assert_array_equal(read_image(name), PICTURE)


@pytest.mark.parametrize("name", ["a.png", "a.pgm", "a.tif"])
@pytest.mark.parametrize("pixels", [GREY, GREY.astype(np.uint16) * 257], ids=["8", "16"])
def test_grey(name, pixels):
    np.testing.assert_allclose(read_image(save(Path(name), pixels)), np.dstack([GREY] * 3), atol=1)


@pytest.mark.parametrize(("mode", "name"), [("CMYK", "a.jpg"), ("RGBA", "a.png"), ("P", "a.png")])
def test_other_modes(mode, name):
    PIL.Image.fromarray(PICTURE).convert(mode, palette=PIL.Image.Palette.ADAPTIVE).save(
        name, quality=98
    )
    assert abs(read_image(name).astype(int) - PICTURE).mean() < 4


def test_exif_rotation():
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(PICTURE)).save("a.jpg", exif=exif, quality=98, subsampling=0)
    assert abs(read_image("a.jpg").astype(int) - PICTURE).mean() < 4


def test_alpha_is_the_mask():
    alpha = np.zeros(GREY.shape, np.uint8)
    alpha[4:124, 8:48] = 255
    observation = Pipeline().observe(save(Path("a.png"), np.dstack([PICTURE, alpha])))
    np.testing.assert_array_equal(observation.masks[0], alpha > 0)


def test_frames_come_in_natural_order_without_strays():
    for number in (1, 2, 10):
        save(Path(f"walk/f{number}.png"), crop(number))
    for stray in ("Thumbs.db", "._f1.png", ".DS_Store"):
        Path("walk", stray).write_bytes(b"\0")
    np.testing.assert_array_equal(Pipeline().observe("walk").crops, [crop(1), crop(2), crop(10)])


def test_a_broken_image_is_named_and_the_rest_is_done(people):
    whole = Path("people/person-1/0.png").read_bytes()
    Path("people/person-1/cut.png").write_bytes(whole[:900])
    Path("people/person-2/empty.jpg").touch()
    errors = reid("enroll", people, status=1).stderr
    assert "cut.png" in errors
    assert "empty.jpg: the file is empty" in errors
    assert len(reid_json("identify", "missing.png", "people/person-1/0.png", status=1)) == 1
    assert sum(each["observations"] for each in reid_json("gallery", "list")[0]) == 20


def test_a_huge_image_is_refused():
    PIL.Image.new("1", (9000, 9000)).save("huge.png")
    with pytest.raises(InputError, match="megapixels"):
        read_image("huge.png")


@given(st.sampled_from(["PNG", "JPEG", "BMP", "WEBP"]), st.integers(0, 400), st.binary(max_size=8))
def test_damage_gives_a_picture_or_a_clear_error(kind, at, junk):
    file = io.BytesIO()
    PIL.Image.fromarray(PICTURE).save(file, kind)
    whole = file.getvalue()
    try:
        outcome = decode_image(whole[:at] + junk + whole[at + 4 :])[0].dtype
    except InputError as error:
        outcome = str(error)
    assert isinstance(outcome, str) or outcome == np.uint8


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
def test_phone_photos_with_their_rotation(name, orientation):
    pillow_heif.register_heif_opener()
    (exif := PIL.Image.Exif())[0x0112] = orientation
    stored = np.rot90(PICTURE, {1: 0, 3: 2, 6: 1, 8: 3}[orientation])
    PIL.Image.fromarray(stored).save(name, exif=exif.tobytes(), quality=95)
    assert abs(Pipeline().observe(name).crops[0].astype(int) - PICTURE).mean() < 6


@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
def test_phone_photos_have_the_same_limit(name, monkeypatch):
    pillow_heif.register_heif_opener()
    monkeypatch.setattr("reid_plugins.io.images.MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="over the limit"):
        read_image(save(Path(name), PICTURE))


@pytest.mark.parametrize("mode", PIL.Image.MODES)
def test_a_pillow_image_of_any_mode(mode):
    is_grey = PIL.Image.getmodebase(mode) == "L" and mode != "P"
    image = PIL.Image.fromarray(GREY if is_grey else PICTURE)
    if mode.startswith("I"):
        image = PIL.Image.frombytes("I;16", image.size, (GREY * np.uint16(257)).tobytes())
        image = image.convert("I").convert(mode) if mode != "I;16N" else image
    elif mode.startswith("P"):
        image = image.quantize().convert(mode)
    else:
        image = image.convert(mode.upper() if mode.endswith("a") else mode).convert(mode)
    [seen] = Pipeline(preset="classic").observe(image).crops
    error = seen.astype(int) - (GREY[..., None] if is_grey else PICTURE)
    assert abs(error.mean() if mode == "1" else abs(error).mean()) < 4
    assert image.mode in (mode, "I;16")


def test_a_list_of_crops_of_any_size_is_one_observation():
    crops = [PICTURE, PICTURE[::2, ::2], PIL.Image.fromarray(PICTURE[4:]).convert("YCbCr"), GREY]
    seen = Pipeline(preset="classic").observe(crops)
    assert [each.shape for each in seen.crops] == [
        (128, 56, 3),
        (64, 28, 3),
        (124, 56, 3),
        (128, 56, 3),
    ]
    for wrong in ([], ["a.png"], [PICTURE, None], 7):
        with pytest.raises(InputError):
            Pipeline(preset="classic").observe(wrong)
    with pytest.raises(InputError, match="must be RGB"):
        Observation(crops=crops[2:3])
