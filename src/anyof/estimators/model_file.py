"""Model files: arrays in safetensors, and a JSON tree that says how they fit together. No pickle.

The tree may name only the plain dataclasses listed here, so opening a file runs none of its content.
Their names and fields are the format: a change to either needs a new FORMAT_VERSION and a migration.
"""

import hashlib
import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from scipy import sparse

from anyof.data.features.categories import Categories
from anyof.data.features.numbers import Raw, Standardised, Weighted
from anyof.data.features.pipeline import Featurizer
from anyof.data.features.pretrained import ImageEncoder, TextEncoder
from anyof.data.features.text import Words
from anyof.data.files import written_atomically
from anyof.errors import ModelFileError, quoted
from anyof.evaluation.thresholds import Curve
from anyof.learning.bases import Frequent, Kernel, Topics
from anyof.learning.blend import Blend, Correction, Member, Trained
from anyof.learning.gsmll.networks import Perceptron
from anyof.learning.linear import Linear
from anyof.learning.networks import Networks
from anyof.learning.pmlc.model import LatentModel, Process
from anyof.learning.rates import SourceRates
from anyof.learning.sources.profiles import Profiles

FORMAT_VERSION = 1

_FEATURE_PARTS = (Featurizer, Raw, Standardised, Weighted, Categories, Words, TextEncoder, ImageEncoder)
_MODEL_PARTS = (Trained, Blend, Member, Kernel, Topics, Frequent, Linear, Networks, Perceptron, LatentModel, Process)
_PARTS = {part.__name__: part for part in (*_FEATURE_PARTS, *_MODEL_PARTS, Correction, Curve, Profiles, SourceRates)}

Arrays = dict[str, NDArray[Any]]


def write_model(path: Path, content: dict[str, Any]) -> None:
    arrays: Arrays = {}
    # The tree is an array too, since a vocabulary could outgrow the header.
    arrays["tree"] = np.frombuffer(json.dumps(_packed(content, arrays)).encode(), np.uint8)
    write_arrays(path, arrays)


def write_arrays(path: Path, arrays: Arrays) -> None:
    # One entry only: safetensors orders several at random, and equal models should give equal files.
    stamp = json.dumps({"format_version": FORMAT_VERSION, "sha256": _checksum(arrays)})
    with written_atomically(path) as temporary:
        temporary.write_bytes(save(arrays, {"anyof": stamp}))


def read_model(path: Path, module: torch.nn.Module | None) -> dict[str, Any]:
    """`module` takes the place of the user's own network, whose code a file cannot hold."""
    if not path.is_file():
        raise ModelFileError(f"There is no model file {path}. `anyof fit` and Tagger.save write one.")
    try:
        with safe_open(path, "numpy") as file:
            stamp = json.loads((file.metadata() or {}).get("anyof", "null"))
            if stamp is None:
                raise ModelFileError(f"{path} is a safetensors file, but not an anyof model.")
            if stamp["format_version"] > FORMAT_VERSION:
                raise ModelFileError(
                    f"{path} has format version {stamp['format_version']}, from a newer anyof; this release reads up "
                    f"to version {FORMAT_VERSION}. Upgrade anyof."
                )
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        if stamp["sha256"] != _checksum(arrays):
            raise ModelFileError(f"{path} is damaged: its checksum does not match. Copy it again, or refit.")
        return dict(_unpacked(json.loads(arrays["tree"].tobytes()), arrays, module))
    except ModelFileError:
        raise
    except (SafetensorError, OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ModelFileError(
            f"{path} is truncated, damaged or not an anyof model ({error}). Expected a whole file from `anyof fit` "
            "or Tagger.save."
        ) from None


def _checksum(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.name}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _packed(value: Any, arrays: Arrays) -> Any:
    """Lists and plain values stay as they are; anything else becomes {its kind: its content}."""
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.require(value, requirements="C")
        return {"array": name}
    if isinstance(value, sparse.csr_array):
        return {"sparse": _packed([value.data, value.indices, value.indptr, value.shape], arrays)}
    if isinstance(value, torch.nn.Module):
        return {"module": type(value).__name__}
    if isinstance(value, list | tuple):
        return [_packed(entry, arrays) for entry in value]
    if isinstance(value, dict):
        return {"dict": {key: _packed(entry, arrays) for key, entry in value.items()}}
    if type(value) in _PARTS.values():
        return {type(value).__name__: {f.name: _packed(getattr(value, f.name), arrays) for f in fields(value)}}
    return value.item() if isinstance(value, np.generic) else value


def _unpacked(node: Any, arrays: Arrays, module: torch.nn.Module | None) -> Any:
    if isinstance(node, list):
        return [_unpacked(entry, arrays, module) for entry in node]
    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    if kind == "array":
        return arrays[content]
    if kind == "sparse":
        *parts, shape = _unpacked(content, arrays, module)
        matrix = sparse.csr_array(tuple(parts), tuple(shape))
        matrix.check_format()
        return matrix
    if kind == "module":
        if module is None:
            raise ModelFileError(
                f"This tagger was trained with your own module ({quoted(content)}), and a file holds its weights but "
                "not its code. Open it in Python with load(path, model=an instance of that module)."
            )
        return module
    entries = {key: _unpacked(entry, arrays, module) for key, entry in content.items()}
    return entries if kind == "dict" else _PARTS[kind](**entries)
