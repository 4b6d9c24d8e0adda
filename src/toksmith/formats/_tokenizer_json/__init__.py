"""Hugging Face's tokenizer.json, read as tokenizers 0.23 reads it.

Each kind of step has a table from the file's "type" to a small reader. To support another step,
add its reader to the table; a type that is in no table is refused by name.
"""

from toksmith.errors import UnsupportedError
from toksmith.formats._evidence import check_merges
from toksmith.formats._tokenizer_json.added_tokens import read_added_tokens
from toksmith.formats._tokenizer_json.config import read_config
from toksmith.formats._tokenizer_json.models import read_model
from toksmith.formats._tokenizer_json.node import Node
from toksmith.formats._tokenizer_json.processors import read_post_processor
from toksmith.formats._tokenizer_json.steps import NORMALIZERS, PRE_TOKENIZERS, read_decoders
from toksmith.formats._wrong_files import explain_json
from toksmith.spec import MergeBPE, Spec


def read(data: bytes) -> Spec:
    file = Node(data)
    if not file.holds("model", b"{"):
        raise explain_json(file.keys())
    if (version := file.get("version", str, "1.0")) != "1.0":
        raise UnsupportedError(f"version {version!r} of tokenizer.json is not supported, only 1.0.")

    normalizers = file.steps("normalizer", NORMALIZERS)
    splitters = file.steps("pre_tokenizer", PRE_TOKENIZERS)
    model_node = file.child("model")
    model = read_model(model_node, splitters)
    added_tokens = read_added_tokens(file, model)
    if isinstance(model, MergeBPE):
        check_merges(model, {token.text for token in added_tokens})
    template, trim_offsets = read_post_processor(file)
    return Spec(
        added_tokens=added_tokens,
        normalizers=normalizers,
        splitters=splitters,
        model=model,
        template=template,
        trim_offsets=trim_offsets,
        decoders=read_decoders(file),
        config=read_config(file, model_node, model, added_tokens),
    )
