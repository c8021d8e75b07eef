"""Person detectors that use no shipped weights: YOLOX, a background model, depth, or a file."""

from reid_plugins import DetectorSpec, ModelSpec, hookimpl

YOLOX = ModelSpec(
    "yolox",
    "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/yolox_nano.onnx",
    "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d",
    "finds people in video (Apache-2.0)",
)


@hookimpl
def register_detectors() -> list[DetectorSpec]:
    return [
        DetectorSpec(
            "yolox", f"{__name__}.yolox:Yolox", "YOLOX, or yolox:FILE.onnx", YOLOX, rank=10
        ),
        DetectorSpec("background", f"{__name__}.background:Blobs", "for a fixed camera", rank=20),
        DetectorSpec("mot", f"{__name__}.mot:MotBoxes", "your own boxes, as mot:FILE.txt"),
        DetectorSpec(
            "depth",
            f"{__name__}.depth.detector:DepthDetector",
            "the sensor's bodies, or people in its depth images",
            rank=0,
            needs_depth=True,
        ),
    ]


@hookimpl
def register_models() -> list[ModelSpec]:
    return [YOLOX]
