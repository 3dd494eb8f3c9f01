"""Seeds each library as it is imported, so that any seed of the script's own comes later, and wins."""

from __future__ import annotations

import os
import random
from types import ModuleType

from .voice import rank

SEED = 0


def _seed() -> int:
    """Ranks that had no seed drew different batches, and still do."""
    return SEED + rank()


def seed_python() -> None:
    random.seed(_seed())


def seed_torch(torch: ModuleType) -> None:
    torch.manual_seed(_seed())


def seed_numpy(numpy_random: ModuleType) -> None:
    numpy_random.seed(_seed())
    entropy = random.Random(_seed())
    numpy_random.bit_generator.randbits = entropy.getrandbits  # where `default_rng()` gets its seed
    if hasattr(os, "register_at_fork"):  # a loader's workers must not all draw alike
        os.register_at_fork(before=entropy.random)
