import subprocess
import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import numpy as np
import pytest

from helpers import Bands, crop, host_with, reid, reid_json
from reid_plugins import ConfigError, Cue, Gallery, Host, InputError, Observation, Pipeline


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("false_match_rat: 0.1", "nearest valid one is 'false_match_rate'"),
        ("cues: {clothng: {}}", "nearest valid one is 'clothing'"),
        ("cues: {clothing: {modle: x}}", "nearest valid one is 'model'"),
        ("fusion: {rule: evidance}", "nearest valid one is 'evidence'"),
        ("fusion: {rul: mean}", "nearest valid one is 'rule'"),
        ("preset: clasic", "nearest valid one is 'classic'"),
        ("cues:\n  gait: {}\n  gait: {}", "line 3: 'gait' is given twice"),
        ("false_match_rate: 2", "false_match_rate"),
        ("cues: {clothing: {lifetime: soon}}", "not a duration"),
        ("- a list", "expected keys"),
    ],
)
def test_a_wrong_config_says_what_is_wrong(text, message):
    Path("reid.yaml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        Pipeline("reid.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_windows_saves_it(encoding):
    Path("reid.yaml").write_text("false_match_rate: 0.05\n", encoding, newline="\r\n")
    assert Pipeline("reid.yaml").config.false_match_rate == 0.05


def test_init_writes_a_config_equal_to_none():
    reid("init")
    [written] = Path().glob("*.yaml")
    assert [c.fingerprint for c in Pipeline(written).cues] == [
        c.fingerprint for c in Pipeline().cues
    ]
    assert "exists" in reid("init", status=1).stderr


def test_one_cue_twice_under_two_names(people):
    config = {"cues": {"clothing": {}, "stripes": {"use": "clothing", "preset": "classic"}}}
    with Gallery("g.db", config) as gallery:
        gallery.enroll_folder(people)
        first = gallery.identify(crop(3, 5)).candidates[0]
    assert (first.identity, set(first.cues)) == ("person-3", {"clothing", "stripes"})
    assert first.evidence == pytest.approx(sum(t.evidence for t in first.cues.values()), abs=1e-3)


def test_a_plugin_that_fails_to_import_is_named_and_the_others_run(monkeypatch):

    from reid_plugins.host import plugins as host

    points = [*host.entry_points(group="reid_plugins"), EntryPoint("shoes", "no_such_module", "")]
    monkeypatch.setattr(host, "entry_points", lambda group: points)
    assert "no_such_module" in Host().failures["shoes"]
    assert "clothing" in [cue.name for cue in Pipeline().cues]
    with pytest.raises(ConfigError, match="plugin 'shoes' failed to load"):
        Pipeline({"cues": {"shoes": {}}})


def test_a_cue_that_cannot_load_is_an_error_only_if_asked_for():
    host = host_with(shoes="no_such_module:Shoes")
    assert "shoes" not in [cue.name for cue in Pipeline(host=host).cues]
    with pytest.raises(ConfigError, match="'shoes' cannot load"):
        Pipeline({"cues": {"shoes": {}}}, host=host)


def test_a_cue_that_raises_on_one_observation_loses_only_that_one(people, caplog):
    bad = crop(2, 9)

    class Fussy(Bands):
        def describe(self, observations):
            if any(np.array_equal(each.crops[0], bad) for each in observations):
                raise RuntimeError("no")
            return super().describe(observations)

    config = {"cues": {"fussy": {}, "clothing": {"preset": "classic"}}}
    with Gallery("g.db", config, host=host_with(fussy=Fussy)) as gallery:
        gallery.enroll_folder(people)
        good, failed = gallery.identify_many([crop(1, 9), bad])
    assert "fussy" in good.candidates[0].cues
    assert failed.candidates[0].identity == "person-2"
    assert "RuntimeError" in failed.abstained["fussy"]
    assert "cue 'fussy' failed" in caplog.text


@pytest.mark.parametrize("command", [["--help"], ["plugins", "list"]])
def test_light_commands_import_nothing_heavy(command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "reid_plugins", *command],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pluggy" in imported
    assert not imported & {"cv2", "numpy", "onnxruntime", "sklearn", "sqlalchemy"}


def test_an_observation_is_validated_and_immutable():
    pixels = crop(0)
    observation = Observation(crops=[pixels])
    pixels[:] = 0
    assert observation.crops[0].any()
    with pytest.raises(ValueError, match="read-only"):
        observation.crops[0][0] = 1
    with pytest.raises(InputError, match="uint8"):
        Observation(crops=[pixels / 255])
    with pytest.raises(InputError, match="masks must match"):
        Observation(crops=[pixels], masks=[np.ones((3, 3), bool)])


def test_the_listings_are_json():
    assert "clothing" in str(reid_json("plugins", "list"))
    assert "cue clothing" in reid("doctor").stdout


def test_a_need_that_does_not_exist_is_named():
    class Typo(Cue):
        needs = ("crop",)

    with pytest.raises(ConfigError, match="'crops'"):
        Pipeline({"cues": {"typo": {}}}, host=host_with(typo=Typo))


def test_aliases_cannot_blow_a_config_up():
    levels = (f"&a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12))
    Path("c.yaml").write_text(f"cues: {{clothing: {{features: [&a0 x, {', '.join(levels)}]}}}}")
    assert "c.yaml: its aliases" in reid("init", "--config", "c.yaml", status=2).stderr
