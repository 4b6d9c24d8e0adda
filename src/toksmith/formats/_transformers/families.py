"""What transformers' classes hold in their code, and so leave out of the files that they save."""

import re
from collections.abc import Mapping
from typing import NamedTuple


class Family(NamedTuple):
    """A group of transformers' classes that share their default tokens and their steps."""

    roles: Mapping[str, str]
    """The token that has each role, unless a sidecar names another."""
    pipeline: str = ""
    """Which steps the class puts around a vocabulary. None are known for the empty name."""
    mask_strips: bool = False
    """The mask token swallows the space before it."""
    add_bos: bool | None = None
    add_eos: bool | None = None
    sentinels: int = 0
    """How many of T5's <extra_id_N> follow a SentencePiece model's pieces."""


_END = "<|endoftext|>"
_FAIRSEQ = {"bos": "<s>", "eos": "</s>", "unk": "<unk>", "sep": "</s>"}
_FAIRSEQ |= {"pad": "<pad>", "cls": "<s>", "mask": "<mask>"}

BERT = Family(
    {"unk": "[UNK]", "sep": "[SEP]", "pad": "[PAD]", "cls": "[CLS]", "mask": "[MASK]"}, "bert"
)
MPNET = Family(_FAIRSEQ | {"unk": "[UNK]"}, "mpnet", mask_strips=True)
ROBERTA = Family(_FAIRSEQ, "roberta", mask_strips=True)
CLIP = Family({"bos": "<|startoftext|>", "eos": _END, "unk": _END, "pad": _END}, "clip")
GPT2 = Family({"bos": _END, "eos": _END, "unk": _END}, "gpt2")
QWEN2 = Family({"eos": _END, "unk": _END, "pad": _END}, "qwen2")
T5 = Family({"eos": "</s>", "unk": "<unk>", "pad": "<pad>"}, "t5", add_eos=True, sentinels=100)
LLAMA = Family({"bos": "<s>", "eos": "</s>", "unk": "<unk>"}, "llama", add_bos=True)
GEMMA = Family(
    {"bos": "<bos>", "eos": "<eos>", "unk": "<unk>", "pad": "<pad>"}, "plain", add_bos=True
)
ESM = Family({role: f"<{role}>" for role in ("eos", "unk", "pad", "cls", "mask")}, "esm")
UNKNOWN = Family({})

_PLAIN = {"bos": "<s>", "eos": "</s>", "unk": "<unk>", "pad": "<pad>"}
_MBART50 = {role: text for role, text in _FAIRSEQ.items() if role != "bos"}
_ALBERT = {**BERT.roles, "bos": "[CLS]", "eos": "[SEP]"}
_CANINE = {"bos": "\ue000", "eos": "\ue001", "sep": "\ue001", "pad": "\0", "cls": "\ue000"}
_CANINE |= {"mask": "\ue003"}

CONVERTED = (
    *("xlmroberta", "camembert", "mbart", "mbart50", "nllb", "pegasus"),
    *("albert", "xlnet", "bigbird", "debertav2"),
)
"""The pipelines that give a SentencePiece model other ids or other steps."""

SENTENCEPIECE_PIPELINES = ("generic", "llama", "plain", "t5")
"""Those that keep a SentencePiece model's ids, and add no step that toksmith lacks."""

# Each family's classes and model types, spelled as `_key` spells them.
_MEMBERS = [
    (
        BERT,
        """bert distilbert electra mobilebert squeezebert convbert layoutlm lxmert retribert realm
        dpr dprcontextencoder dprquestionencoder ernie megatronbert nezha nomicbert visualbert
        vilt blip git flava align bros chineseclip groundingdino""",
    ),
    (MPNET, "mpnet"),
    (ROBERTA, "roberta bart longformer led mvp ibert data2vectext lilt clap"),
    (Family(_FAIRSEQ, "xlmroberta"), "xlmroberta xlmrobertaxl xmod"),
    (Family(_FAIRSEQ, "camembert", mask_strips=True), "camembert"),
    (Family(_FAIRSEQ, "mbart", mask_strips=True), "mbart"),
    (Family(_MBART50, "mbart50", mask_strips=True), "mbart50"),
    (Family(_FAIRSEQ, "nllb", mask_strips=True), "nllb nllbmoe"),
    (Family({**T5.roles, "mask": "<mask_2>"}, "pegasus"), "pegasus"),
    (Family(_ALBERT | {"unk": "<unk>", "pad": "<pad>"}, "albert"), "albert"),
    (Family(_FAIRSEQ | {"sep": "<sep>", "cls": "<cls>"}, "xlnet", mask_strips=True), "xlnet"),
    (Family({**BERT.roles, **_PLAIN}, "bigbird", mask_strips=True), "bigbird"),
    (Family(_ALBERT, "debertav2"), "debertav2"),
    (Family(T5.roles, "marian"), "marian"),
    (Family(_PLAIN | {"sep": "</s>"}, "m2m100"), "m2m100"),
    (ESM, "esm"),
    (Family(T5.roles, "byt5"), "byt5"),
    (Family(_CANINE, "canine"), "canine"),
    (
        Family(_PLAIN, "ctc"),
        """wav2vec2ctc wav2vec2 wav2vec2bert wav2vec2conformer hubert data2vecaudio unispeech
        unispeechsat wavlm sew sewd""",
    ),
    (CLIP, "clip clipseg cliptextmodel groupvit owlvit owlv2 xclip"),
    (GPT2, "gpt2 gptneo gptj opt codegen phi starcoder2 gptbigcode blip2"),
    (Family(GPT2.roles, "whisper"), "whisper"),
    (Family(_ALBERT, "deberta"), "deberta"),
    (Family(GPT2.roles, "neox"), "gptneox"),
    (QWEN2, "qwen2 qwen2moe qwen2vl qwen25vl qwen3 qwen3moe"),
    (T5, "t5 longt5 switchtransformers"),
    (T5._replace(sentinels=0), "mt5"),
    (LLAMA, "llama codellama mistral mixtral"),
    (GEMMA, "gemma gemma2 gemma3 gemma3text"),
    (Family({}, "llama"), "idefics idefics2"),
    (
        Family({}, "plain"),
        "bertgeneration gemma3n gemma3ntext recurrentgemma reformer shieldgemma2 t5gemma",
    ),
    (
        Family({}, "generic"),
        """pretrained tokenizersbackend arctic jamba llava llavanext ministral phi3 phi3v phimoe
        vipllava""",
    ),
]
_FAMILIES = {name: family for family, names in _MEMBERS for name in names.split()}


def family_named(class_name: str) -> Family:
    return _FAMILIES.get(_key(class_name), UNKNOWN)


def family_with(special_tokens: set[str]) -> Family:
    """Find the first family whose roles these tokens can all fill, for files that name no class."""
    usual = (BERT, MPNET, ROBERTA, CLIP, GPT2, GEMMA, LLAMA, T5)
    return next((f for f in usual if special_tokens.issuperset(f.roles.values())), UNKNOWN)


def _key(class_name: str) -> str:
    """Spell a class and its model type alike: "XLMRobertaTokenizerFast" and "xlm-roberta"."""
    return re.sub(r"tokenizer(fast)?$|[-_]", "", class_name.lower())
