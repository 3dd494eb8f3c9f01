"""Tells checkpoints and caches from other files."""

from __future__ import annotations

import os

_CHECKPOINT_ENDINGS = {"pt", "pth", "ckpt", "safetensors", "distcp"}
_BYTES_LOOKED_AT = 400
_OLD_TORCH_START = b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19"
_SAFETENSORS_HEADER = slice(4, 10)  # the high half of its length, and the start of its JSON

_CACHE_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "HF_DATASETS_CACHE", "TORCH_HOME", "TORCHINDUCTOR_CACHE_DIR")
_CACHE_FOLDERS = ("huggingface", "torch", "torch_extensions")
_CACHE_PARTS = ("__pycache__", "torchinductor_", ".triton")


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


def shared_folders() -> list[str]:
    """Downloads and compiled code belong to no one run, and other programs read them."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folders = [*map(os.environ.get, _CACHE_VARIABLES), *(os.path.join(caches, name) for name in _CACHE_FOLDERS)]
    return ["/proc", "/sys", *(os.path.realpath(folder) for folder in folders if folder)]


def is_shared_by_name(path: str) -> bool:
    is_a_device = os.path.dirname(path) == "/dev"
    return is_a_device or path.endswith(".lock") or any(os.sep + part in path for part in _CACHE_PARTS)
