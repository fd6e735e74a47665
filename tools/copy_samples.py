"""Copies the photos that scikit-image ships into a folder, without its test patterns and scans."""

import shutil
import sys
from importlib.resources import as_file, files
from pathlib import Path

PHOTOS = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "clock_motion.png", "coffee.png", "coins.png"),
    *("grass.png", "gravel.png", "moon.png", "motorcycle_left.png", "motorcycle_right.png", "rocket.jpg"),
)

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name in PHOTOS:
        with as_file(files("skimage.data") / name) as photo:
            shutil.copy2(photo, folder)
