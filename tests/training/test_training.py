import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy.ndimage import center_of_mass

from helpers import crop, reid, reid_json, save, write_people, write_pooling_network
from pages import ROOT
from reid_clothing.embedder import SHIPPED
from reid_plugins import ConfigError, Observation, Pipeline, train

torch = pytest.importorskip("torch")

from reid_clothing.training.network import Network  # noqa: E402
from reid_clothing.training.openvino import read_openvino  # noqa: E402
from reid_clothing.training.teacher import Teacher  # noqa: E402
from reid_plugins.training import DEVICE, Backbone  # noqa: E402

CROPS = np.stack([np.pad(crop(n), ((0, 0), (4, 4), (0, 0)), "edge") for n in range(4)])
CROPS = CROPS.transpose(0, 3, 1, 2).astype(np.float32)


def vector(**options):
    [cue] = Pipeline({"cues": {"clothing": options}}).cues
    return cue.describe([Observation(crops=[crop(1)])])[0].data


def run(model, pictures):
    session = onnxruntime.InferenceSession(model)
    return session.run(None, {session.get_inputs()[0].name: pictures})[0]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def write_teacher(path, **convolution):
    """A small network that takes 256 × 128 with ImageNet's normalisation, as OSNet does."""
    rng, node = np.random.default_rng(0), helper.make_node
    weights = {"kernel": rng.normal(0, 0.1, (8, 3, 4, 4)), "bias": rng.normal(0, 0.1, 8)}
    nodes = [
        node("Conv", ["x", *weights], ["a"], strides=[16, 16], **convolution),
        node("Relu", ["a"], ["b"]),
        node("AveragePool", ["b"], ["c"], kernel_shape=[2, 2], strides=[2, 2]),
        node("Flatten", ["c"], ["vectors"]),
    ]
    graph = helper.make_graph(
        nodes,
        "teacher",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 3, 256, 128])],
        [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(v.astype(np.float32), name) for name, v in weights.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnx.save(model, path)
    return Path(path)


def write_openvino(path, kernel, bias, last="ReLU"):
    """A 1 × 1 convolution, a bias, `last`, and the mean over the picture."""
    plain = 'strides="1, 1" pads_begin="0, 0" pads_end="0, 0"'
    layers = [
        ("Parameter", "", [], (1, 3, 128, 64)),
        ("Const", 'element_type="f16" shape="2, 3, 1, 1" offset="0"', [], ()),
        ("Convert", "", [1], ()),
        ("Convolution", plain, [0, 2], ()),
        ("Const", 'element_type="f32" shape="1, 2, 1, 1" offset="12"', [], ()),
        ("Add", "", [3, 4], ()),
        (last, "", [5], ()),
        ("ReduceMean", "", [6], (1, 2, 1, 1)),
        ("Result", "", [7], ()),
    ]
    text, edges = "", ""
    for number, (kind, data, sources, shape) in enumerate(layers):
        port = "".join(f"<dim>{size}</dim>" for size in shape)
        text += f'<layer id="{number}" type="{kind}"><data {data}/>'
        text += f"<output><port>{port}</port></output></layer>"
        for index, source in enumerate(sources):
            edges += f'<edge from-layer="{source}" to-layer="{number}" to-port="{index}"/>'
    path.write_text(f"<net><layers>{text}</layers><edges>{edges}</edges></net>")
    path.with_suffix(".bin").write_bytes(np.float16(kernel).tobytes() + np.float32(bias).tobytes())
    return path


def test_the_trainable_shipped_network_and_its_export_agree_with_onnx_runtime():
    network, wanted = Network(Teacher(SHIPPED)), run(SHIPPED, CROPS)
    crops = torch.from_numpy(CROPS).to(DEVICE)
    network.backbone.unfold_norms(crops.flip(2))
    np.testing.assert_allclose(network(crops).detach().cpu(), wanted, atol=1e-3)
    np.testing.assert_allclose(run(network.exported(), CROPS), wanted, atol=3e-3)


@pytest.mark.parametrize("name", ["made", "osnet_x0_25_msmt17.onnx"])
def test_an_onnx_teacher_gets_imagenets_normalisation(name, model):
    path = write_teacher("made.onnx") if name == "made" else model(name)
    large = CROPS.repeat(2, 2).repeat(2, 3)
    mean, deviation = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    wanted = unit(run(path, (large / 255 - mean) / deviation))
    given = Teacher(path)(torch.from_numpy(large).to(DEVICE))
    np.testing.assert_allclose(given.cpu(), wanted, atol=2e-3)


def test_an_openvino_network_that_takes_bgr_is_given_rgb():
    kernel, bias = np.array([[1, 0, 0], [0.5, -2, 0.25]]), np.array([-100, 150])
    graph = read_openvino(write_openvino(Path("a.xml"), kernel, bias))
    wanted = (CROPS.transpose(0, 2, 3, 1)[..., ::-1] @ kernel.T + bias).clip(0).mean((1, 2))
    np.testing.assert_allclose(run(graph.SerializeToString(), CROPS)[..., 0, 0], wanted, rtol=1e-3)
    [given] = Backbone(graph).eval()(torch.from_numpy(CROPS))
    np.testing.assert_allclose(given.detach()[..., 0, 0], wanted, rtol=1e-3)


def test_fine_tuning_scores_people_held_out_and_gives_a_usable_model(people):
    save(Path("places/wall.png"), np.full((200, 300, 3), 200, np.uint8))
    [done] = reid_json("train", people, "--steps", 2, "--scenery", "places", "--out", "tuned.onnx")
    assert (done["trained_on"], done["held_out"]) == (7, 3)
    assert set(done["before"]) == set(done["after"]) == {"rank1", "map"}
    assert 0.9 < vector(model="tuned.onnx") @ vector() < 0.99999
    session = onnxruntime.InferenceSession("tuned.onnx")
    assert (session.get_inputs()[0].name, session.get_outputs()[0].name) == ("pictures", "vectors")
    assert Teacher(Path("tuned.onnx")).width == 256
    assert "does not overwrite" in reid("train", people, "--out", "tuned.onnx", status=2).stderr


def test_an_interrupted_run_ends_as_an_unbroken_one():
    people, seen = write_people(Path("people"), 3), []
    settings = {"hold_out": 0, "teacher": write_teacher("teacher.onnx")}

    def interrupting(steps, label):
        for step in steps:
            if label == "Training":
                seen.append(step)
                if seen == [0, 1, 2]:
                    raise KeyboardInterrupt
            yield step

    with pytest.raises(KeyboardInterrupt):
        train(people, "resumed.onnx", steps=4, track=interrupting, **settings)
    with pytest.raises(ConfigError, match="not a checkpoint of these"):
        train(people, "resumed.onnx", steps=5, **settings)
    train(people, "resumed.onnx", steps=4, track=interrupting, **settings)
    train(people, "whole.onnx", steps=4, **settings)
    assert seen == [0, 1, 2, 2, 3]
    np.testing.assert_allclose(run("resumed.onnx", CROPS), run("whole.onnx", CROPS), atol=1e-6)


def test_from_scratch_follows_the_teacher_and_opens_no_shipped_network(people):
    script = (
        "import sys; from pathlib import Path; from reid_plugins import train\n"
        "sys.addaudithook(lambda event, given: event == 'open' and print(given[0]))\n"
        "train('people', 'mine.onnx', from_scratch=True, teacher=Path('teacher.onnx'), steps=8)"
    )
    teacher = Teacher(write_teacher("teacher.onnx"))
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    networks = {Path(each).name for each in done.stdout.splitlines() if each.endswith(".onnx")}
    assert networks == {"teacher.onnx", "mine.onnx"}
    wanted = teacher(torch.from_numpy(CROPS).to(DEVICE)).cpu().numpy()
    assert (run("mine.onnx", CROPS) @ wanted.T).argmax(1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("teacher", "message"),
    [
        ("absent.onnx", "absent.onnx: no such file"),
        ("text.onnx", "text.onnx: not a usable ONNX model"),
        ("grey.onnx", "grey.onnx: does not take one batch × 3"),
        ("dilated.onnx", "dilated.onnx: uses layer settings that cannot be trained"),
        ("text.xml", "text.xml: not a usable OpenVINO model"),
        ("alone.xml", "alone.bin: no such file"),
        ("short.xml", "the .bin file beside it is too short"),
        ("swish.xml", "swish.xml: uses layers that cannot be trained: Swish"),
    ],
)
def test_an_unusable_teacher_is_named_with_the_cause(teacher, message):
    for name in ("text.onnx", "text.xml", "text.bin", "alone.xml"):
        Path(name).write_text("words")
    write_pooling_network("grey.onnx", [1, 1, 128, 64])
    write_teacher("dilated.onnx", dilations=[2, 2])
    write_openvino(Path("short.xml"), np.ones(6), [])
    write_openvino(Path("swish.xml"), np.ones(6), np.ones(2), "Swish")
    arguments = write_people(Path("people"), 2), "--hold-out", 0, "--from-scratch"
    result = reid("train", *arguments, "--teacher", teacher, status=2)
    assert message in " ".join(result.stderr.split())


def test_from_scratch_needs_a_teacher_and_scenery_needs_pictures(people):
    assert "--teacher" in reid("train", people, "--from-scratch", status=2).stderr
    Path("places").mkdir()
    result = reid("train", people, "--hold-out", 0, "--scenery", "places", status=1)
    assert "places: holds no pictures" in result.stderr


def test_gait_trains_from_silhouette_folders(simulated):
    for person in (1, 2):
        for number, mask in enumerate(simulated(f"people={person}&fps=12").silhouettes):
            save(Path(f"walks/{person}/a/{number}.png"), mask)
    reid("train", "walks", "--cue", "gait", "--as", "silhouette", "--steps", 2, "--hold-out", 0)
    [cue] = Pipeline({"cues": {"gait": {"model": "model.onnx"}}}).cues
    assert cue.describe([simulated("people=1&fps=12")])[0].data.shape == (512,)


def test_the_body_recipes_joints_follow_its_pixels(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from recipes.body.views import views
    from recipes.packs import encoded, write_pack
    from recipes.people import People

    # Only the left shoulder has a label, and the mask is a dot on it.
    mask, joints = np.zeros((192, 144), np.uint8), np.zeros((1, 17, 3))
    mask[58:62, 83:87], joints[0, 5] = 1, (85, 60, 1)
    files = {"pictures": [encoded(np.zeros((192, 144, 3), np.uint8))], "masks": [encoded(mask)]}
    sizes = np.float32([[56, 128]])
    write_pack(Path("people.npz"), files, sources=[0], sizes=sizes, mask_kinds=[0], joints=joints)
    torch.manual_seed(0)
    made = views(People(Path()), torch.zeros(24, dtype=torch.long, device=DEVICE))
    rows, names = made.in_view.nonzero().T
    assert (len(rows), set(names.tolist())) == (24, {5, 6})
    dots = [center_of_mass(each[0].cpu().numpy())[::-1] for each in made.masks]
    np.testing.assert_allclose(made.joints[rows, names].cpu(), np.add(dots, 0.5), atol=0.3)
