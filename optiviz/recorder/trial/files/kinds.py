"""Tells checkpoints and caches from other files."""

from __future__ import annotations

import os
from typing import NamedTuple

_CHECKPOINT_ENDINGS = {"pt", "pth", "ckpt", "safetensors", "distcp"}
_BYTES_LOOKED_AT = 400
_OLD_TORCH_START = b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19"
_SAFETENSORS_HEADER = slice(4, 10)  # the high half of its length, and the start of its JSON


class _Home(NamedTuple):
    """A library's. It is often a whole scratch disk, with real runs beside the caches."""

    variable: str
    usual_name: str  # in the user's folder of caches
    caches: tuple[str, ...]


_OF_HUGGING_FACE = ("hub", "xet", "assets", "datasets", "modules", "metrics", "evaluate", "token", "stored_tokens")
_HOMES = (_Home("HF_HOME", "huggingface", _OF_HUGGING_FACE), _Home("TORCH_HOME", "torch", ("hub", "kernels")))
_HUB_VARIABLES = ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_CACHE")
_IN_A_HUBS_CACHE = ("models--", "datasets--", "spaces--", ".locks")
_CACHE_VARIABLES = ("HF_DATASETS_CACHE", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR")
_CACHE_PARTS = ("__pycache__", "torchinductor_", ".triton")
_SHARED_ENDINGS = (".lock", ".incomplete")  # the latter is a download's, which the next one takes up


def is_named_as_a_checkpoint(path: str) -> bool:
    """Also as in model.pth.tar and last.pt.tmp."""
    _, *endings = os.path.basename(path).lower().split(".")
    return not _CHECKPOINT_ENDINGS.isdisjoint(endings)


def holds_a_checkpoint(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            start = file.read(_BYTES_LOOKED_AT)
    except OSError:
        return False
    is_torchs = (start.startswith(b"PK") and b"/data.pkl" in start) or start.startswith(_OLD_TORCH_START)
    return is_torchs or start[_SAFETENSORS_HEADER] == b'\0\0\0\0{"'


def is_a_checkpoint(path: str) -> bool:
    return is_named_as_a_checkpoint(path) or holds_a_checkpoint(path)


def cache_prefixes() -> list[str]:
    """How the paths in caches begin. Downloads and compiled code belong to no one run, and other programs read them."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    folders = [*map(os.environ.get, _CACHE_VARIABLES), os.path.join(caches, "torch_extensions")]
    for home in _HOMES:
        place = os.environ.get(home.variable) or os.path.join(caches, home.usual_name)
        folders += [os.path.join(place, name) for name in home.caches]
    hubs = filter(None, map(os.environ.get, _HUB_VARIABLES))
    in_hubs = [_as_prefix(hub) + start for hub in hubs for start in _IN_A_HUBS_CACHE]
    return [*map(_as_prefix, filter(None, folders)), *in_hubs]


def _as_prefix(folder: str) -> str:
    return os.path.join(os.path.realpath(os.path.expanduser(folder)), "")


def is_shared_by_name(path: str) -> bool:
    is_the_systems = os.path.dirname(path) == "/dev" or path.startswith(("/proc/", "/sys/"))
    return is_the_systems or path.endswith(_SHARED_ENDINGS) or any(os.sep + part in path for part in _CACHE_PARTS)
