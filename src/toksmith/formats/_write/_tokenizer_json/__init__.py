"""Hugging Face's tokenizer.json, alone or in a folder for transformers.

A Spec is first rewritten as one that has only tokenizers' steps, and that is written as it is.
"""

from msgspec import json
from msgspec.structs import replace

from toksmith.formats._write._report import Report
from toksmith.formats._write._tokenizer_json import _added_tokens, _config, _file, _rewrite_model
from toksmith.formats._write._tokenizer_json import _rewrite_steps as steps
from toksmith.spec import Spec


def write(spec: Spec, report: Report) -> bytes:
    settings = ("truncation", "padding", "dropout")
    if saved := [name for name in settings if getattr(spec.config, name)]:
        report.notes.append(
            f"The file keeps its source's {' and '.join(saved)}, which tokenizers applies to every "
            "text until told not to."
        )
    return json.encode(_file.document(rewrite(spec, report)))


def write_folder(spec: Spec, report: Report) -> tuple[bytes, bytes]:
    """Give the contents of tokenizer.json and of tokenizer_config.json."""
    spec = rewrite(spec, report)
    config = json.format(json.encode(_config.document(spec, report)))
    return json.encode(_file.document(spec)), config


def rewrite(spec: Spec, report: Report) -> Spec:
    model = spec.model
    spec = replace(
        spec,
        normalizers=tuple(
            new for old in spec.normalizers for new in steps.normalizers(old, report)
        ),
        splitters=tuple(steps.splitter(old, report) for old in spec.splitters),
        decoders=tuple(new for old in spec.decoders for new in steps.decoders(old, model, report)),
    )
    return _added_tokens.place(_rewrite_model.rewrite(spec, report), report)
