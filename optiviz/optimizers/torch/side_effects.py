"""What users' torch code changes outside itself: the global generators, and a model's buffers."""

import pickle
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

_NUMPY_SEEDS = 2**32


class GeneratorStates(NamedTuple):
    of_torch: torch.Tensor
    of_numpy: Any
    of_python: Any


class GlobalRandomness:
    """Gives a run its own state of the global generators, which users' code draws from."""

    def __init__(self, seed: int) -> None:
        self.states = GeneratorStates(
            of_torch=torch.Generator().manual_seed(seed).get_state(),
            of_numpy=np.random.RandomState(seed % _NUMPY_SEEDS).get_state(),
            of_python=random.Random(seed).getstate(),
        )

    @staticmethod
    def read() -> GeneratorStates:
        return GeneratorStates(torch.get_rng_state(), np.random.get_state(), random.getstate())

    @staticmethod
    def write(states: GeneratorStates) -> None:
        torch.set_rng_state(states.of_torch)
        np.random.set_state(states.of_numpy)
        random.setstate(states.of_python)

    @classmethod
    def fingerprint(cls) -> bytes:
        states = cls.read()
        return bytes(states.of_torch.numpy()) + pickle.dumps([states.of_numpy, states.of_python])

    @contextmanager
    def active(self) -> Iterator[None]:
        outside = self.read()
        self.write(self.states)
        try:
            yield
        finally:
            self.states = self.read()
            self.write(outside)


class SideEffects:
    """What a forward pass may change, as it is now: the global generators and the model's buffers."""

    def __init__(self, model: nn.Module | None) -> None:
        self.generators = GlobalRandomness.read()
        self.buffers: list[tuple[nn.Module, str, torch.Tensor]] = []
        if model is not None:
            for part in model.modules():
                self.buffers += [(part, name, buffer.clone()) for name, buffer in part.named_buffers(recurse=False)]

    def undo(self) -> None:
        GlobalRandomness.write(self.generators)
        for part, name, saved in self.buffers:
            buffer = getattr(part, name)
            if buffer is not None and buffer.shape == saved.shape:  # one that has grown is a cache
                buffer.detach().copy_(saved)
