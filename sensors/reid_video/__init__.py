"""Ordinary video, from files and cameras, and the detectors that find people in it."""

from reid_plugins import DetectorSpec, ModelSpec, SensorSpec, hookimpl

YOLOX = ModelSpec(
    "yolox",
    "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/yolox_nano.onnx",
    "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d",
    "finds people in video (Apache-2.0)",
)
_SUFFIXES = ".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .ts .mts .wmv .flv .3gp"


@hookimpl
def register_sensors() -> list[SensorSpec]:
    return [
        SensorSpec("video", "reid_video.files:VideoFile", "a video file", (*_SUFFIXES.split(),)),
        SensorSpec(
            "rtsp", "reid_video.live:Stream", "an IP camera", schemes=("rtsp", "rtsps"), live=True
        ),
        SensorSpec("webcam", "reid_video.live:Webcam", "webcam:0", schemes=("webcam",), live=True),
    ]


@hookimpl
def register_detectors() -> list[DetectorSpec]:
    return [
        DetectorSpec(
            "yolox", "reid_video.yolox:Yolox", "YOLOX, or yolox:FILE.onnx", YOLOX, rank=10
        ),
        DetectorSpec("background", "reid_video.blobs:Blobs", "for a fixed camera", rank=20),
        DetectorSpec("mot", "reid_video.mot:MotBoxes", "your own boxes, as mot:FILE.txt"),
    ]


@hookimpl
def register_models() -> list[ModelSpec]:
    return [YOLOX]
