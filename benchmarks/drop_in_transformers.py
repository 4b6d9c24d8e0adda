"""The drop-in AutoTokenizer against transformers', in milliseconds, for one padded batch of lines.

Both truncate to 128 tokens and pad to the longest, as lists and as tensors: NumPy's, and PyTorch's
if it is installed. The results are checked to be equal, and each round starts with empty caches.
A tokenizer is a hub id, a short name, or a folder that transformers can load.

    python benchmarks/drop_in_transformers.py -t bert gpt2 -f english.jsonl
"""

import os
from functools import partial

import harness
import transformers

from toksmith._loading import resolve
from toksmith.compat.transformers import AutoTokenizer

FORMS = {"lists": None, "NumPy": "np"} | (
    {"PyTorch": "pt"} if transformers.is_torch_available() else {}
)


def compare(source, path, form, args):
    lines = harness.read_sentences(path, args.megabytes, 600)[: args.lines]
    folder = resolve(source).path.parent

    def ready(loader):
        tok = loader.from_pretrained(folder)
        tok.pad_token = tok.pad_token or tok.eos_token
        call = partial(
            tok, max_length=128, truncation=True, padding=True, return_tensors=FORMS[form]
        )
        call(["a", "a b"])  # does the lazy imports
        return call

    def run(call):
        return call(lines)

    ours, theirs = partial(ready, AutoTokenizer), partial(ready, transformers.AutoTokenizer)
    figures = harness.against_transformers(source, args.rounds, ours, theirs, run)
    return harness.label(source), harness.label(path), form, len(lines), *figures


if __name__ == "__main__":
    parser = harness.parser(__doc__, rounds=3, megabytes=20)
    parser.add_argument("--lines", type=int, default=10_000)
    args = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "true"  # both libraries use every processor
    peer = f"transformers {transformers.__version__}"
    harness.print_table(
        ["tokenizer", "text", "as", "lines", "toksmith", peer, "ratio"],
        (
            compare(source, path, form, args)
            for source in args.tokenizers
            for path in args.files
            for form in FORMS
        ),
    )
