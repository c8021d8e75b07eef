"""Finds the libraries of Microsoft's SDKs, or of Orbbec's wrapper, wherever they were put."""

import ctypes.util
import os
import sys
from pathlib import Path

SENSOR_SDK = "Microsoft's Azure Kinect Sensor SDK 1.4 (libk4a), or Orbbec's K4A wrapper"


def find_library(name: str) -> str | None:
    """`name` is "k4a" or "k4abt". A folder that the user names comes before an installed SDK."""
    if sys.platform == "win32":
        programs = Path(os.environ.get("PROGRAMFILES", r"C:\Program Files"))
        installed = programs.glob("Azure Kinect*SDK*/sdk/windows-desktop/amd64/release/bin")
        folders = [*_named_in("K4A_DLL_DIR"), *sorted(installed, reverse=True)]
    else:
        folders = _named_in("LD_LIBRARY_PATH")
    files = (f"{name}.dll", f"lib{name}.so*")
    found = (file for folder in folders for form in files for file in sorted(folder.glob(form)))
    return next(map(str, found), None) or ctypes.util.find_library(name)


def no_device_advice() -> str:
    variable = "K4A_DLL_DIR" if sys.platform == "win32" else "LD_LIBRARY_PATH"
    rules = "" if sys.platform == "win32" else ", and install its maker's udev rules"
    return (
        f"plug it into USB 3 and its power{rules}. A Femto shows only through Orbbec's K4A "
        f"wrapper: name the folder of that library in {variable}"
    )


def _named_in(variable: str) -> list[Path]:
    return [Path(each) for each in os.environ.get(variable, "").split(os.pathsep) if each]
