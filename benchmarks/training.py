"""Training against tokenizers: time, memory, and tokens on lines that neither saw.

It needs Linux.

    python benchmarks/training.py corpus.txt more.jsonl --algorithms bpe wordpiece
"""

import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import harness

import toksmith

PRESETS = {"bpe": "gpt2", "wordpiece": "bert-cased", "unigram": "sentencepiece"}


def ours(algorithm, file, size, threads):
    """Each of these two returns a function that trains, which returns one that counts tokens."""

    def train():
        tok = toksmith.train(None, file, algorithm, size, PRESETS[algorithm], threads)
        return lambda line: tok.count(line, add_special=False)

    return train


def theirs(algorithm, file, size, threads):
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

    how = {"vocab_size": size, "show_progress": False}
    if algorithm == "bpe":
        tok = Tokenizer(models.BPE())
        tok.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **how)
    elif algorithm == "wordpiece":
        tok = Tokenizer(models.WordPiece(unk_token="[UNK]"))
        tok.normalizer = normalizers.BertNormalizer(lowercase=False)
        tok.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(special_tokens=["[UNK]"], **how)
    else:
        tok = Tokenizer(models.Unigram())
        tok.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.UnigramTrainer(special_tokens=["<unk>"], unk_token="<unk>", **how)

    def train():
        tok.train([file], trainer)
        return lambda line: len(tok.encode(line))

    return train


def measure(library, unseen, *task):
    train = library(*task)
    start = time.perf_counter()
    count = train()
    seconds = time.perf_counter() - start
    status = Path("/proc/self/status").read_text().split()
    return seconds, int(status[status.index("VmHWM:") + 1]) / 1024, sum(map(count, unseen))


def in_a_new_process(*arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def row(unseen, *task):
    mine, other = (in_a_new_process(library, unseen, *task) for library in (ours, theirs))
    return task[0], mine[0], other[0] / mine[0], mine[1], mine[1] / other[1], mine[2] / other[2]


def main():
    parser = harness.bare_parser(__doc__)
    parser.add_argument("files", nargs="+", help="texts, JSON Lines or folders of them")
    parser.add_argument("--algorithms", nargs="+", choices=PRESETS, default=list(PRESETS))
    parser.add_argument("--megabytes", type=float, default=10, help="to read of each")
    parser.add_argument("--size", type=int, default=32_000)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()

    texts = [text for path in args.files for text in harness.read_texts(path, args.megabytes)]
    lines = [line for text in texts for line in text.splitlines() if line]
    unseen = lines[::50]
    del lines[::50]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "corpus.txt")
        file.write_text("\n".join(lines), "utf-8")
        harness.print_table(
            ["algorithm", "seconds", "times as fast", "MB", "share of memory", "share of tokens"],
            (row(unseen, name, str(file), args.size, args.threads) for name in args.algorithms),
        )


if __name__ == "__main__":
    main()
