"""Depth cameras and skeleton trackers, live and from files."""

from typing import TYPE_CHECKING

import lazy_loader

from reid_plugins import CommandSpec, SensorSpec, hookimpl

if TYPE_CHECKING:
    from .arrays import skeleton as skeleton
else:
    __getattr__ = lazy_loader.attach(__name__, submod_attrs={"arrays": ["skeleton"]})[0]

_FAMILIES = {
    "kinect-v1": ["v1"],
    "kinect-v2": ["v2"],
    "azure": ["azure-kinect", "femto"],
    "openni": [],
}


@hookimpl
def register_sensors() -> list[SensorSpec]:
    def spec(name: str, factory: str, about: str, *suffixes: str, **more: object) -> SensorSpec:
        return SensorSpec(name, f"{__name__}.{factory}", about, suffixes, **more)  # type: ignore[arg-type]

    return [
        spec("azure-mkv", "azure.mkv:Recording", "Azure Kinect and Femto MKV", ".mkv", ".json"),
        spec("kinect", "azure.live:Device", "a live Azure Kinect", schemes=("kinect",), live=True),
        spec("ply", "mesh:Mesh", "a mesh of one person", ".ply", ".csv"),
        spec("kgbd", "skeleton_text:Kgbd", "Kinect v1 joints as text", ".txt"),
        spec(
            "skeleton-csv",
            "tables.sensor:SkeletonCsv",
            "any tracker's joints, in a long or a wide table",
            *(".csv", ".tsv", ".txt", ".yaml"),
            families=_FAMILIES,
        ),
        spec("ntu", "skeleton_text:Ntu", "Kinect v2 joints from NTU RGB+D", ".skeleton"),
        spec("utd-mhad", "kinect_v1:UtdMhad", "Kinect v1 depth and joints, in pairs", ".mat"),
        spec("biwi", "kinect_v1:Biwi", "a folder of BIWI RGBD-ID frames", folders=True),
        spec("rgbd-folder", "folder:Folder", "depth and colour images", folders=True),
        spec("realsense", "realsense:Bag", "a RealSense recording", ".bag"),
    ]


@hookimpl
def register_commands() -> list[CommandSpec]:
    return [CommandSpec("record", f"{__name__}.command:record", "save a source for replay")]
