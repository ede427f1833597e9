"""Training across the processes that `torchrun` starts, each of which holds its own share of the items."""

import atexit
import os
from collections.abc import Callable

import torch
from torch import Tensor, distributed

from anyof.errors import InputError


def join() -> None:
    """Unless the program has set up a process group itself."""
    if distributed.is_initialized():
        return
    if not distributed.is_torchelastic_launched():
        raise InputError("distributed=True needs a process group. Start the program with torchrun.")
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    distributed.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
    atexit.register(distributed.destroy_process_group)


def is_leader() -> bool:
    return distributed.get_rank() == 0


def from_leader[T](make: Callable[[], T]) -> T:
    """The first rank makes it, and every rank gets it."""
    parcel: list[T | None] = [make() if is_leader() else None]
    distributed.broadcast_object_list(parcel)
    return parcel[0]  # type: ignore[return-value]


def summed(part: Tensor) -> Tensor:
    """In place, over all ranks."""
    distributed.all_reduce(part)
    return part
