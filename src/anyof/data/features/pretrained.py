"""Features from a pretrained text or image encoder. The libraries behind them are optional extras."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from anyof.data.features.cache import Vectors, cached_vectors
from anyof.data.features.text import texts_of
from anyof.data.files import read_bytes
from anyof.errors import InputError, MissingExtraError, quoted

DEFAULT_IMAGE_ENCODER = "facebook/dinov2-small"


@dataclass(frozen=True)
class TextEncoder:
    name: str

    @property
    def summary(self) -> str:
        return f"as text, by {self.name}"

    def transform(self, column: pd.Series, device: str) -> Vectors:
        texts = texts_of(column)

        def encode(positions: list[int]) -> Vectors:
            batch = [texts[position] for position in positions]
            return _unit(_text_model(self.name, device).encode(batch, show_progress_bar=False))

        return cached_vectors(self.name, map(str.encode, texts), encode)


@dataclass(frozen=True)
class ImageEncoder:
    name: str

    @property
    def summary(self) -> str:
        return f"as images, by {self.name}"

    def transform(self, column: pd.Series, device: str) -> Vectors:
        paths = [Path(path) for path in texts_of(column)]

        def encode(positions: list[int]) -> Vectors:
            import torch

            processor, model = _image_model(self.name, device)
            pixels = [processor(images=_picture(paths[at]), return_tensors="pt")["pixel_values"] for at in positions]
            with torch.inference_mode():
                output = model(pixel_values=torch.cat(pixels).to(device, model.dtype))
            # A transformer's first token stands for the picture; a convolutional network pools its last map.
            last = output.last_hidden_state
            return _unit((last[:, 0] if last.ndim == 3 else last.mean(dim=(2, 3))).float().cpu().numpy())

        return cached_vectors(self.name, map(read_bytes, paths), encode)


def _unit(vectors: Any) -> Vectors:
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)).astype(np.float32)


def _picture(path: Path) -> Any:
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        return ImageOps.exif_transpose(Image.open(io.BytesIO(read_bytes(path)))).convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        reason = "it is not in a known image format" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"Cannot read the picture {path}: {reason}.") from None


@lru_cache(maxsize=1)
def _text_model(name: str, device: str) -> Any:
    with _loading(name, "text", "sentence-transformers/all-MiniLM-L6-v2"):
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(name, device=device)


@lru_cache(maxsize=1)
def _image_model(name: str, device: str) -> tuple[Any, Any]:
    with _loading(name, "images", DEFAULT_IMAGE_ENCODER):
        from transformers import AutoImageProcessor, AutoModel

        model = AutoModel.from_pretrained(name, trust_remote_code=False)
        processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        return processor, getattr(model, "vision_model", model).to(device).eval()


@contextmanager
def _loading(name: str, extra: str, example: str) -> Iterator[None]:
    try:
        from transformers.utils import logging

        # Its own bars and reports would garble the caller's display.
        logging.disable_progress_bar()
        logging.set_verbosity_error()
        yield
    except ImportError as error:
        raise MissingExtraError(
            f"The encoder {quoted(name)} needs anyof's {extra} extra ({str(error).strip().splitlines()[0]}). In "
            f"anyof's folder, run: pip install -c constraints.txt '.[{extra}]'"
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the encoder {quoted(name)}: {str(error).strip().splitlines()[0]} Expected a folder, or a "
            f"model on huggingface.co such as {example!r}."
        ) from None
