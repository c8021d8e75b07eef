from pathlib import Path

import numpy as np
import pytest

from helpers import CLASSIC, crop, write_pooling_network
from reid_clothing.embedder import SHIPPED
from reid_plugins import Abstention, ConfigError, Observation, Pipeline, evaluate, read_image


def describe(crops, masks=(), **options):
    [cue] = Pipeline({"cues": {"clothing": options}}).cues
    return cue.describe([Observation(crops=crops, masks=masks)])[0]


def test_classic_is_robust_to_light():
    dim = (crop(1) * 0.6).astype(np.uint8)
    own, dimmed, *others = (
        describe([each], preset="classic").data for each in (crop(1), dim, *map(crop, range(2, 9)))
    )
    assert own @ dimmed > max(own @ other for other in others)


def test_classic_uses_the_mask():
    mask = np.zeros((128, 56), bool)
    mask[4:124, 14:42] = True
    backdrops = [
        np.where(mask[..., None], crop(1), np.uint8(c)) for c in ((220, 0, 0), (0, 0, 220))
    ]
    masked = [describe([each], [mask], preset="classic").data for each in backdrops]
    plain = [describe([each], preset="classic").data for each in backdrops]
    assert masked[0] @ masked[1] > plain[0] @ plain[1]


def test_frames_are_pooled_by_quality():
    good, tiny = crop(1), crop(2)[::5, ::5]
    pooled, first, second = (
        describe(each, preset="classic").data for each in ([good, tiny], [good], [tiny])
    )
    assert pooled @ first > 0.98 > pooled @ second


@pytest.mark.parametrize(
    ("pixels", "reason"),
    [
        (crop(1)[:9, :4], "small"),
        (crop(1) // 30, "dark"),
        (np.full((90, 40, 3), 99, np.uint8), "blank"),
    ],
)
def test_it_abstains_with_a_reason(pixels, reason):
    assert reason in describe([pixels]).reason


def test_crops_without_a_person_get_a_low_quality(data):
    people = [read_image(file) for file in sorted((data("viper") / "cam_a").iterdir())[:40]]
    assert np.median([describe([each]).quality for each in people]) > 0.6
    assert (
        np.median(
            [describe([each[30:55, :14].repeat(4, 0).repeat(4, 1)]).quality for each in people]
        )
        < 0.3
    )
    noise = describe([np.random.default_rng(0).integers(256, size=(128, 64, 3), dtype=np.uint8)])
    assert isinstance(noise, Abstention) or noise.quality < 0.3


@pytest.mark.parametrize("batch", ["n", 1, 3])
def test_any_embedder_gets_the_pixels_that_its_config_states(batch):
    model = write_pooling_network(Path("e.onnx"), [batch, 3, 128, 56])
    settings = {"colour_order": "bgr", "mean": (0.1, 0.2, 0.3), "deviation": (0.5, 1, 2)}
    pixels = (crop(1)[..., ::-1] / 255 - settings["mean"]) / settings["deviation"]
    expected = pixels.reshape(4, 32, 4, 14, 3).mean(axis=(1, 3)).transpose(2, 0, 1).ravel()
    found = describe([crop(1)], model=model, **settings).data
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-5)


def test_a_wrong_model_is_an_error():
    Path("junk.onnx").write_bytes(b"junk")
    write_pooling_network(Path("grey.onnx"), [1, 1, 64, 32])
    write_pooling_network(Path("good.onnx"), [1, 3, 64, 32])
    for options, message in (
        ({"model": "missing.onnx"}, "missing.onnx: no such file"),
        ({"model": "junk.onnx"}, "not a usable ONNX model"),
        ({"model": "grey.onnx"}, "not one batch × 3"),
        ({"model": "good.onnx", "size": (256, 128)}, "takes size"),
        ({"providers": ["NoSuchProvider"]}, "no NoSuchProvider"),
    ):
        with pytest.raises(ConfigError, match=message):
            describe([crop(1)], **options)


def test_the_shipped_network_is_small():
    assert SHIPPED.stat().st_size < 5_000_000


def test_viper(data):
    assert evaluate("viper", data("viper"), CLASSIC)["rank1"] >= 0.20
    assert evaluate("viper", data("viper"), {"cues": {"clothing": {}}})["rank1"] >= 0.40


def test_osnet_gives_its_known_figure_on_viper(data, model):
    options = {"model": model("osnet_x0_25_msmt17.onnx"), "adapt": False}
    result = evaluate("viper", data("viper"), {"cues": {"clothing": options}})
    assert result["cues"]["clothing"]["rank1"] == pytest.approx(0.431, abs=0.03)


@pytest.mark.parametrize("network", ["standard", "fast"])
def test_integers_give_the_vectors_of_floats_and_share_their_gallery(network):
    configs = ({"network": network, "precision": each} for each in ("float", "int8"))
    cues = [Pipeline({"cues": {"clothing": each}}).cues[0] for each in configs]
    people = [Observation(crops=[crop(person)]) for person in range(12)]
    floats, integers = (np.array([t.data for t in cue.describe(people)]) for cue in cues)
    assert cues[0].fingerprint == cues[1].fingerprint
    assert ((floats @ integers.T).argmax(axis=1) == np.arange(12)).all()
    assert 0.97 < (floats * integers).sum(axis=1).mean() < 0.9999
