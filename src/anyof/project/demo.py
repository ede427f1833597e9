"""A project on the demo's pictures."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from matplotlib.image import imsave

from anyof.answers import Taxonomy
from anyof.project import ImportOptions, Project
from anyof.study.digits import draw_pictures

_N_PICTURES, _ZOOM = 600, 12


def create_demo(folder: Path, seed: int) -> None:
    """The tagger gets the pixels as columns, so that no encoder has to be downloaded."""
    pictures = draw_pictures(_N_PICTURES, 1, np.random.default_rng(seed))[0]
    pixels = pd.DataFrame(pictures.X).add_prefix("pixel ")
    with TemporaryDirectory() as scratch:
        names = [f"{number}.png" for number in range(_N_PICTURES)]
        for name, picture in zip(names, pictures.pixels, strict=True):
            imsave(Path(scratch, name), picture.repeat(_ZOOM, axis=0).repeat(_ZOOM, axis=1), cmap="gray_r")
        pixels.assign(image=names).to_csv(items := Path(scratch, "pictures.csv"), index_label="id")
        words = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "zero"]
        Project.create(folder, Taxonomy(words), items, ImportOptions(columns=tuple(pixels.columns)))[0].store.close()
