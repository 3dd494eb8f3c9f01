"""Where an Event holds its step and its scalars. The numbers are those of TensorFlow's .proto files."""

from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.sources.logs.events.wire import DELIMITED, FIXED_32, FIXED_64, VARINT, Fields, Key, Message, Span

_EVENT_STEP = Key(2, VARINT)
_EVENT_SUMMARY = Key(5, DELIMITED)
_SUMMARY_VALUE = Key(1, DELIMITED)
_VALUE_TAG = Key(1, DELIMITED)
_VALUE_SIMPLE = Key(2, FIXED_32)
_VALUE_TENSOR = Key(8, DELIMITED)
_VALUE_METADATA = Key(9, DELIMITED)
_METADATA_PLUGIN = Key(1, DELIMITED)
_PLUGIN_NAME = Key(1, DELIMITED)
_TENSOR_TYPE = Key(1, VARINT)
_TENSOR_CONTENT = Key(4, DELIMITED)

_ABSENT = Span(0, 0)


class _TensorType(NamedTuple):
    dtype: str
    keys: tuple[Key, ...]  # where its values may be: as raw bytes, packed, or one to a field


_TENSOR_TYPES = {
    1: _TensorType("<f4", (_TENSOR_CONTENT, Key(5, DELIMITED), Key(5, FIXED_32))),
    2: _TensorType("<f8", (_TENSOR_CONTENT, Key(6, DELIMITED), Key(6, FIXED_64))),
}


class Scalar(NamedTuple):
    tag: Span
    offset: int
    dtype: str


class Shape(NamedTuple):
    step: Span
    scalars: list[Scalar]
    structure: Array  # the bits in which events of this shape agree


def _last(fields: Fields, key: Key) -> Span:
    return fields.get(key, [_ABSENT])[-1]


def _plugin_name(message: Message, value: Fields) -> bytes:
    metadata = message.fields(_last(value, _VALUE_METADATA))
    plugin = message.fields(_last(metadata, _METADATA_PLUGIN))
    return message.fixed_bytes(_last(plugin, _PLUGIN_NAME))


def _scalar_in(message: Message, value: Fields) -> Scalar | None:
    tag = _last(value, _VALUE_TAG)
    if _VALUE_SIMPLE in value:
        return Scalar(tag, _last(value, _VALUE_SIMPLE).start, "<f4")
    if _plugin_name(message, value) not in (b"scalars", b""):  # some writers name it only with a tag's first value
        return None
    tensor = message.fields(_last(value, _VALUE_TENSOR))
    tensor_type = _TENSOR_TYPES.get(message.fixed_number(_last(tensor, _TENSOR_TYPE)))
    if tensor_type is None:
        return None
    spans = [span for key in tensor_type.keys for span in tensor.get(key, [])]
    is_one_number = [span.size for span in spans] == [np.dtype(tensor_type.dtype).itemsize]
    return Scalar(tag, spans[0].start, tensor_type.dtype) if is_one_number else None


def shape_of(body: bytes) -> Shape:
    """Raises Malformed."""
    message = Message(body)
    event = message.fields(Span(0, len(body)))
    summary = message.fields(_last(event, _EVENT_SUMMARY))
    scalars = (_scalar_in(message, message.fields(span)) for span in summary.get(_SUMMARY_VALUE, []))
    found = [scalar for scalar in scalars if scalar]
    return Shape(_last(event, _EVENT_STEP), found, np.frombuffer(message.structure, np.uint8))
