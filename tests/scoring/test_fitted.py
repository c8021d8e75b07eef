"""What a cue learns in `fit` during `calibrate` is stored, and used from then on."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from helpers import host_with, reid, reid_json, save, stored_bytes
from reid_plugins import Cue, Gallery, Pipeline, Template, Templates, squared_distances
from reid_plugins.evaluation.samples import sample_observations
from reid_plugins.scoring.fitted import fitted_state, restored

pytestmark = pytest.mark.filterwarnings("ignore:Only one sample available")
CONFIG = {"cues": {"learner": {}}, "annotators": []}


def picture(person, view):
    """The first row tells who it is. The other seven are noise, far stronger."""
    pixels = np.random.default_rng([person, view]).normal(128, 40, (8, 4, 3))
    pixels[0] = np.random.default_rng(person).normal(128, 12, (4, 3)) + pixels[0] / 40
    return pixels.clip(0, 255).astype(np.uint8)


class Learner(Cue):
    projection = None

    def describe(self, observations):
        return [Template(each.crops[0].ravel()) for each in observations]

    def fit(self, templates, people):
        fitted = copy.copy(self)
        if len(set(people)) < len(people):
            fitted.projection = LinearDiscriminantAnalysis("eigen", 0.001, n_components=4)
            fitted.projection.fit(templates.data[:, :24], people)
        return fitted

    def compare(self, probes, gallery):
        project = (lambda x: self.projection.transform(x[:, :24])) if self.projection else np.array
        return -np.log1p(squared_distances(project(probes.data), project(gallery.data)))


class Memoriser(Learner):
    def fit(self, templates, people):
        fitted = super().fit(templates, people)
        fitted.seen = templates.data.astype(float)
        return fitted


@pytest.fixture
def site(location):
    Path("reid.yaml").write_text(json.dumps(CONFIG))
    for person, view in np.ndindex(40, 6):
        save(Path(f"labelled/{person}/{view}.png"), picture(person, view))
    for person in range(100, 120):
        save(Path(f"people/{person}/0.png"), picture(person, 0))


def first_right(location, host):
    with Gallery(location, CONFIG, host=host) as gallery:
        gallery.enroll_folder("people")
        matches = gallery.identify_many([picture(person, 1) for person in range(100, 120)])
        return sum(m.candidates[0].identity == str(p) for p, m in enumerate(matches, 100))


def test_a_fit_on_other_people_lasts_through_reopening_and_export(site, location):
    host = host_with(learner=Learner)
    assert first_right(location, host) < 8
    [report] = reid_json("calibrate", "labelled", "--config", "reid.yaml", host=host)
    assert report["fitted"] == ["learner"]
    assert first_right(location, host) >= 18
    reid("gallery", "export", "copy.db")
    assert first_right("copy.db", host) >= 18
    reid("calibrate", "--reset", "--config", "reid.yaml", host=host)
    assert first_right(location, host) < 8


def test_a_fit_that_holds_templates_is_not_stored(site, location, caplog):
    with Gallery(location, CONFIG, host=host_with(learner=Memoriser)) as gallery:
        assert gallery.calibrate("labelled").fitted == []
    assert "holds the templates themselves" in caplog.text
    assert b'"array"' not in stored_bytes(location)


@pytest.mark.parametrize(
    "cue",
    [
        {"use": "anthropometry"},
        {"use": "gait", "method": "pca"},
        {"use": "clothing", "metric": "xqda"},
        {"use": "clothing", "preset": "sdalf"},
    ],
    ids=str,
)
def test_a_built_in_cue_scores_the_same_once_restored(cue):
    [active] = Pipeline({"cues": {"c": cue}}).cues
    names, observations = zip(*sample_observations(), strict=True)
    made = zip(names * 2, active.describe(observations) * 2, strict=True)
    names, own = zip(*((n, t) for n, t in made if isinstance(t, Template)), strict=True)
    noise = np.random.default_rng(0).normal
    own = Templates(Template(t.data * noise(1, 1e-6), t.quality) for t in own)
    people = np.unique(names, return_inverse=True)[1]
    state = json.loads(json.dumps(fitted_state(active.cue, own, people), allow_nan=False))
    cues = active.cue, active.cue.fit(own, people), restored(active.cue, state)
    few = own.take(range(4))
    unfitted, fitted, again = (cue.compare(own, few) for cue in cues)
    unfitted, fitted, again = (
        s if isinstance(s, np.ndarray) else s.values for s in (unfitted, fitted, again)
    )
    assert again == pytest.approx(fitted, abs=1e-4, nan_ok=True)
    # PCA of so few keeps every distance.
    assert cue["use"] == "gait" or again != pytest.approx(unfitted, abs=1e-4, nan_ok=True)


@pytest.mark.parametrize(
    "name", ["subprocess:Popen", "sklearn.utils:os.system", "reid_plugins.__main__:main"]
)
def test_stored_data_cannot_name_other_code(name):
    state = {"class": "test_fitted:Learner", "attributes": {"a": {"class": name, "attributes": {}}}}
    with pytest.raises(TypeError, match="its stored fit holds"):
        restored(Learner(), state)
