"""Hugging Face's tokenizer.json, read as tokenizers 0.23 reads it.

Each kind of step has a table from the file's "type" to a small reader. To support another step,
add its reader to the table; a type that is in no table is refused by name.
"""

from toksmith.errors import UnsupportedError
from toksmith.formats._tokenizer_json._added_tokens import read_added_tokens
from toksmith.formats._tokenizer_json._models import read_model
from toksmith.formats._tokenizer_json._node import Node
from toksmith.formats._tokenizer_json._processors import read_post_processor
from toksmith.formats._tokenizer_json._steps import DECODERS, NORMALIZERS, PRE_TOKENIZERS
from toksmith.formats._wrong_files import explain_json
from toksmith.spec import ByteLevel, Spec


def read(data: bytes) -> Spec:
    """The file's Spec. Its padding and truncation are left out: they are a call's arguments."""
    file = Node(data)
    if not file.holds("model", b"{"):
        raise explain_json(file.keys())
    if (version := file.get("version", str, "1.0")) != "1.0":
        raise UnsupportedError(f"version {version!r} of tokenizer.json is not supported, only 1.0.")

    model = read_model(file.child("model"))
    normalizers = file.steps("normalizer", NORMALIZERS)
    splitters = file.steps("pre_tokenizer", PRE_TOKENIZERS)
    if ByteLevel() not in splitters:
        raise UnsupportedError(
            "BPE without a ByteLevel pre-tokenizer is not supported; toksmith reads byte-level BPE."
        )
    template, trim_offsets = read_post_processor(file)
    return Spec(
        added_tokens=read_added_tokens(file, model),
        normalizers=normalizers,
        splitters=splitters,
        model=model,
        template=template,
        trim_offsets=trim_offsets,
        decoders=file.steps("decoder", DECODERS),
    )
