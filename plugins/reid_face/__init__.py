"""The `face` cue, for faces 12 to 48 pixels wide."""

from reid_plugins import CueSpec, ModelSpec, hookimpl

YUNET = ModelSpec(
    "yunet",
    "https://huggingface.co/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    "finds faces for the preset classic (MIT)",
)
SFACE = ModelSpec(
    "sface",
    "https://huggingface.co/opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    "matches faces, as the matcher sface (Apache-2.0)",
)


@hookimpl
def register_cues() -> list[CueSpec]:
    presets = {"classic": {"matcher": "gradients", "finder": "yunet"}}
    return [CueSpec("face", "reid_face.cue:Face", "the face, at low resolution", presets=presets)]


@hookimpl
def register_models() -> list[ModelSpec]:
    return [YUNET, SFACE]
