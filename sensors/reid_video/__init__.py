"""Sensors for ordinary video: files, IP cameras and webcams."""

from reid_plugins import SensorSpec, hookimpl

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
