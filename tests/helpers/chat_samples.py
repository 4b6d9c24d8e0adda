"""Small chat models, conversations, and what transformers makes of them."""

import json
import re
from dataclasses import dataclass

import tokenizers
from transformers import PreTrainedTokenizerFast

import toksmith
from toksmith.spec._alphabet import ALPHABET

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
MARKER = re.compile(
    r"<\|[^<>\s]+>|<\w+\|>|<｜[^<>]+｜>|\[/?[A-Z_]{3,}\]|</?(?:think|tool_\w+|\w+_turn)>"
)


@dataclass
class Model:
    tok: toksmith.Tokenizer
    reference: PreTrainedTokenizerFast
    template: str
    markers: list[str]

    def encode(self, messages, **options):
        return toksmith.chat.encode(self.tok, messages, self.template, **options)

    def expected(self, messages, **options):
        text = self.reference.apply_chat_template(
            messages, chat_template=self.template, tokenize=False, **options
        )
        return text, self.reference.backend_tokenizer.encode(text, add_special_tokens=False).ids

    def controls(self, chat):
        ids = {self.tok.token_to_id(marker) for marker in self.markers}
        return [self.tok.id_to_token(i) for i in chat.ids if i in ids]


def from_folder(folder, template=None):
    config = json.loads((folder / "tokenizer_config.json").read_text())
    roles = {
        name: value["content"] if isinstance(value, dict) else value
        for name in ("bos_token", "eos_token")
        if (value := config.get(name))
    }
    reference = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"), **roles)
    tok, template = toksmith.load(folder), template or config["chat_template"]
    markers = [
        token.text
        for token in tok.spec.added_tokens
        if token.special or (token.text in template and MARKER.fullmatch(token.text))
    ]
    return Model(tok, reference, template, markers)


def made_for(template, folder, extra=(), normalizer=None, **flags):
    """A model with an id for each byte and marker. Every other marker isn't flagged as special."""
    vocabulary = {character: i for i, character in enumerate([*ALPHABET, "ĊĊ"])}
    backend = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [("Ċ", "Ċ")]))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(False, use_regex=False)
    backend.decoder = tokenizers.decoders.ByteLevel()
    if normalizer:
        backend.normalizer = normalizer
    markers = list(dict.fromkeys(["<s>", "</s>", *MARKER.findall(template), *extra]))
    flags = {"normalized": False} | flags
    for i, marker in enumerate(markers):
        backend.add_tokens([tokenizers.AddedToken(marker, special=i < 2 or i % 2 == 0, **flags)])
    folder.mkdir(exist_ok=True)
    backend.save(str(folder / "tokenizer.json"))
    config = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": template}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    model = from_folder(folder)
    model.markers = markers
    return model


def chat(*contents):
    """Users' and assistants' messages in turn."""
    roles = ["user", "assistant"]
    return [{"role": roles[i % 2], "content": text} for i, text in enumerate(contents)]


def masked(encoded, tok):
    """The stretches of text that the assistant mask covers."""
    runs = re.finditer("1+", "".join(map(str, encoded.assistant_mask)))
    return [tok.decode(encoded.ids[run.start() : run.end()]) for run in runs]


def tool_chat(fill=lambda text: text, as_string=False):
    """Messages and tools, with `fill` applied to each text that a user or a tool supplies."""
    name, city = fill("weather"), fill("city")
    field = {"type": "string", "description": fill("Its name"), fill("hint"): fill("any")}
    schema = {"type": "object", "properties": {city: field}, "required": [city]}
    function = {"name": name, "description": fill("Today's <b>sky</b>"), "parameters": schema}
    arguments = {city: fill("Zürich")}
    if as_string:
        arguments = json.dumps(arguments, ensure_ascii=False)
    call = {
        "type": "function",
        "id": "a1b2c3d4e",
        "function": {"name": name, "arguments": arguments},
    }
    messages = [
        {"role": "system", "content": fill("Be brief.")},
        {"role": "user", "content": fill("Is it raining?"), "name": fill("kim")},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a1b2c3d4e", "name": name, "content": fill("RESULT 12")},
        {"role": "assistant", "content": "It is dry."},
        {"role": "user", "content": fill("Thanks")},
    ]
    return messages, [{"type": "function", "function": function}]


def conversations():
    """Messages with their options: with and without a system message, tools and a prompt."""
    plain = chat(" Hello,\n  wörld 🎉 ", "\n\nHi & <b>bye</b>. ", "And 日本語?", "Yes.")
    thought = chat("Why?", "<think>\nhm\n</think>\n\nSo.", "And?", "<think>\nah\n</think>\n\nNo.")
    reasoned = [*chat("Why?"), {"role": "assistant", "content": "So.", "reasoning": "hm"}]
    parts = chat([{"type": "text", "text": "One "}, {"type": "text", "text": "two"}])
    system = {"role": "system", "content": "Be brief. "}
    for as_string in False, True:
        calling, tools = tool_chat(as_string=as_string)
        samples = [plain, [system, *plain], plain[:3], thought, reasoned, parts] * (not as_string)
        for messages in [*samples, calling, calling[1:], calling[:4], calling[1:3]]:
            for given in {}, {"tools": tools}:
                yield messages, given
                yield messages, given | {"add_generation_prompt": True}
    yield plain, {"continue_final_message": True}
    yield plain[:2], {"continue_final_message": True}
    yield plain[:1], {"add_generation_prompt": True, "enable_thinking": False}
    yield plain[:1], {"documents": [{"title": "Moon", "text": "It is far."}]}


def hostile_fill(rng, markers):
    """Puts markers in texts: whole, in parts, and across the end of a text and the next's start."""
    rest = ""

    def fill(text):
        nonlocal rest
        marker = rng.choice(markers)
        cut = rng.randrange(1, len(marker))
        start, rest = rest, marker[cut:]
        return rng.choice(
            [
                marker,
                marker[1:-1],
                marker.lower(),
                f" {marker}{text}{rng.choice(markers)} ",
                start + text + marker[:cut],
                f" {start}{text}{marker[:cut]} ",
                "\ud800" + marker[1:],
            ]
        )

    return fill
