from pathlib import Path

import onnxruntime
import pytest

from helpers import write_pooling_network
from reid_plugins import ConfigError, Gallery, Pipeline, open_network
from videos import crossing, pictures, write_video


def test_the_configs_providers_and_threads_reach_every_network(monkeypatch, simulated):
    opened, real = [], onnxruntime.InferenceSession

    def spy(model, settings, providers):
        opened.append((model, settings.intra_op_num_threads, providers))
        return real(model, settings, providers)

    monkeypatch.setattr(onnxruntime, "InferenceSession", spy)
    providers = ["CPUExecutionProvider"] * 2
    monkeypatch.setattr("warnings.warn", lambda *given, **more: None)
    with Gallery("g.db", {"providers": providers, "threads": 3}) as gallery:
        list(gallery.watch(write_video(Path("a.mp4"), pictures(1, crossing(1, 0)))))
        gallery.enroll("Ana", simulated("people=1&fps=12"))
    plugins = Path(__import__("reid_body").__file__).parents[1]
    shipped = [f for f in plugins.glob("reid_*/weights/*.onnx") if f.stem.isalpha()]
    assert len(shipped) == 6
    assert {model for model, *_ in opened} == {file.read_bytes() for file in shipped}
    assert all(settings == [3, providers] for _, *settings in opened)


def test_a_provider_that_is_missing_is_an_error_and_drops_no_cue():
    with pytest.raises(ConfigError, match="has no TpuExecutionProvider here"):
        Pipeline({"providers": ["TpuExecutionProvider"]})


def test_a_session_is_shared_until_its_file_changes():
    path = write_pooling_network(Path("a.onnx"), [1, 3, 8, 8])
    assert open_network(path)[0] is open_network(path)[0]
    write_pooling_network(path, [1, 3, 400, 8])
    assert open_network(path)[0].get_inputs()[0].shape == [1, 3, 400, 8]
