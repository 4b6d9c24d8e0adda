"""The messages of a SentencePiece `.model` file, with only the fields that toksmith uses.

Names, numbers and defaults are those of SentencePiece's own schema. The classes live in a private
pool, so they can't clash with those of sentencepiece or transformers in the same process.
"""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory


class PieceType(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


class ModelType(IntEnum):
    UNIGRAM = 1
    BPE = 2
    WORD = 3
    CHAR = 4


# Each field's number, its type ("[]" if repeated), and what it reads as when absent.
_MESSAGES: Mapping[str, Mapping[str, tuple[int, str, str | None]]] = {
    "ModelProto": {
        "pieces": (1, "SentencePiece[]", None),
        "trainer_spec": (2, "TrainerSpec", None),
        "normalizer_spec": (3, "NormalizerSpec", None),
        "denormalizer_spec": (5, "NormalizerSpec", None),
    },
    "SentencePiece": {
        "piece": (1, "string", None),
        "score": (2, "float", None),
        "type": (3, "PieceType", "NORMAL"),
    },
    "TrainerSpec": {
        "model_prefix": (2, "string", None),
        "model_type": (3, "ModelType", "UNIGRAM"),
        "vocab_size": (4, "int32", "8000"),
        "treat_whitespace_as_suffix": (24, "bool", "false"),
        "byte_fallback": (35, "bool", "false"),
        "unk_id": (40, "int32", "0"),
        "bos_id": (41, "int32", "1"),
        "eos_id": (42, "int32", "2"),
        "pad_id": (43, "int32", "-1"),
        "unk_surface": (44, "string", " ⁇ "),
        "unk_piece": (45, "string", "<unk>"),
        "bos_piece": (46, "string", "<s>"),
        "eos_piece": (47, "string", "</s>"),
        "pad_piece": (48, "string", "<pad>"),
    },
    "NormalizerSpec": {
        "name": (1, "string", None),
        "precompiled_charsmap": (2, "bytes", None),
        "add_dummy_prefix": (3, "bool", "true"),
        "remove_extra_whitespaces": (4, "bool", "true"),
        "escape_whitespaces": (5, "bool", "true"),
    },
}


def _schema() -> descriptor_pb2.FileDescriptorProto:
    schema = descriptor_pb2.FileDescriptorProto(name="sentencepiece.proto", syntax="proto2")
    for enum in (PieceType, ModelType):
        values = schema.enum_type.add(name=enum.__name__).value
        for member in enum:
            values.add(name=member.name, number=member.value)
    for message, fields in _MESSAGES.items():
        described = schema.message_type.add(name=message).field
        for name, (number, kind, default) in fields.items():
            field = described.add(name=name, number=number, default_value=default)
            field.label = field.LABEL_REPEATED if kind.endswith("[]") else field.LABEL_OPTIONAL
            if kind.islower():
                field.type = field.Type.Value(f"TYPE_{kind.upper()}")
            else:
                field.type_name = "." + kind.removesuffix("[]")
    return schema


_POOL = descriptor_pool.DescriptorPool()
_POOL.Add(_schema())

ModelProto: Any = message_factory.GetMessageClass(_POOL.FindMessageTypeByName("ModelProto"))
