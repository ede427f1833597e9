"""Where the tensors live."""

from typing import Any

import torch

from anyof.errors import InputError, quoted
from anyof.settings import is_auto


def checked_device(device: Any) -> torch.device:
    if is_auto(device):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        # The likelihood needs float64, which some accelerators lack.
        return torch.zeros(1, dtype=torch.float64, device=torch.device(device)).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        reason = str(error).splitlines()[0][:200]
        raise InputError(f"device {quoted(device)} cannot be used ({reason}). Try 'auto' or 'cpu'.") from None
