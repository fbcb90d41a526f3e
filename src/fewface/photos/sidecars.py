"""The XMP files that catalogues keep beside photos."""

import os
import re
from pathlib import Path

from fewface.files import digest, file_state

MOST_BYTES = 1 << 22


def sidecar_orientation(photo: str) -> int:
    """From `photo.jpg.xmp` (digiKam, darktable, immich), or else `photo.xmp` (Adobe)."""
    stem, _, suffix = photo.rpartition(".")
    for sidecar in (f"{name}.{xmp}" for name in (photo, stem) for xmp in ("xmp", "XMP")):
        if os.access(sidecar, os.R_OK) and Path(sidecar).is_file():
            with Path(sidecar).open("rb") as file:
                packet = file.read(MOST_BYTES)
            # The second kind may be that of a RAW file of the same name.
            is_its_own = _value(packet, b"photoshop:SidecarForExtension") in ("", suffix.lower())
            if is_its_own and (orientation := _value(packet, b"tiff:Orientation")).isdigit():
                return int(orientation)
    return 1


def photo_state(photo: str) -> str:
    """Changes whenever what a viewer would show of it may have."""
    return digest(file_state(photo), sidecar_orientation(photo), os.access(photo, os.R_OK))


def _value(packet: bytes, tag: bytes) -> str:
    """Of an attribute or an element."""
    found = re.search(tag + rb"""\s{0,99}(?:=\s{0,99}["']|>)\s{0,99}(\w{1,9})""", packet)
    return found[1].decode().lower() if found else ""
