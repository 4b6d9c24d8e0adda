"""Writes Hugging Face's tokenizer.json.

A Spec is first rewritten as one that has only tokenizers' steps, and that is written as it is.
"""

from msgspec import Struct, json
from msgspec.structs import replace

from toksmith.formats._report import Report
from toksmith.formats._tokenizer_json.writer import added_tokens, file, rewrite_model
from toksmith.formats._tokenizer_json.writer import rewrite_steps as steps
from toksmith.spec import Spec


def write(spec: Spec, report: Report) -> bytes:
    settings = ("truncation", "padding", "dropout")
    if saved := [name for name in settings if getattr(spec.config, name)]:
        report.notes.append(
            f"The file keeps its source's {' and '.join(saved)}, which tokenizers applies to every "
            "text until told not to."
        )
    return json.encode(file.document(in_tokenizers_steps(spec, report)))


def in_tokenizers_steps(spec: Spec, report: Report) -> Spec:
    model = spec.model
    spec = replace(
        spec,
        normalizers=tuple(
            new for old in spec.normalizers for new in steps.normalizers(old, report)
        ),
        splitters=tuple(steps.splitter(old, report) for old in spec.splitters),
        decoders=tuple(new for old in spec.decoders for new in steps.decoders(old, model, report)),
    )
    return added_tokens.place(rewrite_model.rewrite(spec, report), report)


class _Model(Struct):
    vocab: dict[str, int] | list[tuple[str, float]]


class _TokenizerJson(Struct):
    """Enough of a tokenizer.json to tell it from a model's settings, which may have a "vocab"."""

    model: _Model


def is_tokenizer(data: bytes) -> bool:
    try:
        json.decode(data, type=_TokenizerJson)
    except (ValueError, RecursionError):
        return False
    return True
