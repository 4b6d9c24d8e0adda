import json
import pickle

import pytest
import tokenizers
from msgspec.structs import replace

import toksmith
from toksmith import Tokenizer, spec
from toksmith.audit import audit, token_usage
from toksmith.spec._alphabet import ALPHABET

BOS, EOS = spec.AddedToken("<s>", 256, special=True), spec.AddedToken("</s>", 257, special=True)
CLEAN = spec.Spec(
    added_tokens=(BOS, EOS, spec.AddedToken("<pad>", 258, special=True)),
    splitters=(spec.ByteLevel(),),
    model=spec.MergeBPE(tuple(ALPHABET)),
    decoders=(spec.ByteLevel(),),
    config=spec.Config(spec.Roles(bos=256, eos=257, pad=258)),
)
ADDS_BOS = spec.Template((spec.Slot(256), spec.Slot("A")))


def changed(**fields):
    return Tokenizer(replace(CLEAN, **fields))


def configured(**fields):
    return replace(CLEAN.config, **fields)


def found(tok, check, **options):
    return [finding for finding in audit(tok, **options) if finding.check == check]


def complaints(tok, **options):
    return {finding.check for finding in audit(tok, **options) if finding.severity != "info"}


def test_a_sound_tokenizer_gets_no_complaint(gpt2):
    assert complaints(changed()) == complaints(gpt2) == complaints("bytes") == set()


def test_findings_are_whole_and_the_worst_come_first():
    findings = audit(changed(normalizers=(spec.Lowercase(),)), config={"vocab_size": 9}).findings
    severities = [finding.severity for finding in findings]
    assert severities == sorted(severities, key=["error", "warning", "info"].index)
    assert set(severities) == {"error", "warning", "info"}
    assert all(finding.message and finding.example and finding.advice for finding in findings)


# Round trips


def test_each_loss_is_put_down_to_its_step():
    tok = changed(
        normalizers=(spec.NFD(), spec.StripAccents(), spec.Lowercase(), spec.Strip(left=False))
    )
    messages = {finding.message.split()[2]: finding for finding in found(tok, "round-trip")}
    assert messages["Lowercase"].message == "The normalizer Lowercase changes capitals."
    assert messages["Lowercase"].example == '"aBz" → "abz"'
    assert '"aéz" → "aez"' in messages["StripAccents"].example
    assert messages["Strip"].message == "The normalizer Strip changes trailing spaces."


def test_a_splitter_that_drops_whitespace_is_blamed():
    tok = changed(splitters=(spec.WhitespaceSplit(), spec.PrefixSpace(), spec.ByteLevel()))
    [finding] = [each for each in found(tok, "round-trip") if each.severity == "warning"]
    assert finding.message.startswith("The splitter WhitespaceSplit changes line breaks")


def test_a_missing_decoder_hides_no_other_loss():
    model = spec.MergeBPE(tuple(map(chr, range(128))))
    tok = Tokenizer(spec.Spec(normalizers=(spec.Lowercase(),), model=model))
    assert {finding.message for finding in found(tok, "round-trip")} == {
        "The decoder doesn't restore plain words.",
        "The normalizer Lowercase changes capitals.",
    }


def test_whatever_a_normalizer_replaces_is_tried():
    tok = changed(normalizers=(spec.Replace(spec.Pattern("ß", "literal"), "ss"),))
    assert [finding.example for finding in found(tok, "round-trip")] == ['"aßz" → "assz"']


def test_a_prefix_space_is_only_noted():
    tok = changed(splitters=(spec.PrefixSpace(), spec.ByteLevel()))
    [finding] = found(tok, "round-trip")
    assert (finding.severity, finding.example) == ("info", '"a" → " a"')


def test_composing_accents_is_only_noted():
    [finding] = found(changed(normalizers=(spec.NFC(),)), "round-trip")
    assert (finding.severity, finding.example) == ("info", r'"ae\u0301z" → "aéz"')


@pytest.mark.parametrize("later", [(), (spec.Digits(),)])
def test_bytes_with_no_piece_vanish(later):
    pieces = tuple(f"<{i}>" if i in (4, 6, 0xC0) else piece for i, piece in enumerate(ALPHABET))
    tok = changed(model=spec.MergeBPE(pieces), splitters=(spec.ByteLevel(), *later))
    [finding] = found(tok, "vanishing-bytes")
    assert finding.message.endswith("0x04 0x06.")
    assert finding.example == r'"a\x04z" → "az"'
    assert found(tok, "round-trip") == []


@pytest.mark.parametrize(
    ("model", "check"),
    [
        (lambda pieces: spec.MergeBPE(pieces, unknown=0), "unknown-characters"),
        (spec.MergeBPE, "dropped-characters"),
        (spec.LongestMatch, "refused-characters"),
    ],
)
def test_characters_with_no_piece_are_reported_by_their_fate(model, check):
    pieces = tuple(map(chr, range(128)))
    tok = Tokenizer(spec.Spec(model=model(("\ufffd", *pieces)), decoders=(spec.Fuse(),)))
    [finding] = found(tok, check)
    assert "emoji" in finding.message
    assert complaints(tok) == {check}


def test_a_tokenizer_that_knows_no_letter_is_audited():
    tok = Tokenizer(spec.Spec(model=spec.WholeWords(("中",), None)))
    assert complaints(tok) == {"refused-characters"}


def test_tokens_that_swallow_spaces_are_listed():
    tok = changed(
        added_tokens=(BOS, replace(EOS, rstrip=True), spec.AddedToken("<mask>", 258, lstrip=True))
    )
    assert [finding.ids for finding in found(tok, "swallowed-spaces")] == [(257,)]


# The vocabulary


def test_unreachable_pieces_are_listed_apart_from_placeholders():
    pieces = (*ALPHABET, "<s>", "</s>", "<pad>", "ab", "[unused0]", "##[unused1]")
    tok = changed(model=spec.MergeBPE(pieces))
    assert [(f.severity, f.ids) for f in found(tok, "unreachable")] == [
        ("warning", (259,)),
        ("info", (260, 261)),
    ]


def test_gaps_are_given_as_runs():
    [finding] = found(
        changed(added_tokens=(*CLEAN.added_tokens, spec.AddedToken("<x>", 262))), "gaps"
    )
    assert (finding.ids, finding.example) == ((259, 260, 261), "259 to 261")


def test_a_piece_with_two_ids_is_a_duplicate():
    model = spec.Unigram(("<unk>", "a", "b", "a"), (0.0, -1.0, -1.0, -1.0), 0)
    [finding] = found(Tokenizer(spec.Spec(model=model)), "duplicate-pieces")
    assert finding.ids == (1, 3)


def test_an_added_token_with_a_pieces_id_is_an_error():
    [finding] = found(
        changed(added_tokens=(*CLEAN.added_tokens, spec.AddedToken("<x>", 97))), "shared-ids"
    )
    assert (finding.severity, finding.example) == ("error", '97 is "a" and "<x>"')


# Special tokens


def test_missing_roles_are_noted():
    checks = {finding.check for finding in audit(changed(config=spec.Config()))}
    assert {"no-eos", "no-pad"} <= checks


def test_padding_with_eos_is_a_warning():
    assert complaints(changed(config=spec.Config(spec.Roles(eos=257, pad=257)))) == {"pad-is-eos"}


def test_an_eos_that_text_can_yield_is_a_warning():
    tokens = (BOS, replace(EOS, special=False), CLEAN.added_tokens[2])
    assert complaints(changed(added_tokens=tokens)) == {"role-not-special"}


@pytest.mark.parametrize(
    ("template", "opening", "severities"),
    [
        (ADDS_BOS, "{{ bos_token }}", ["warning"]),
        (ADDS_BOS, "", []),
        (ADDS_BOS, "{{ raise_exception('no') }}", []),
        (spec.Template(), "{{ bos_token }}", []),
        (spec.Template(), "{{ bos_token }}<s>", ["error"]),
        (spec.Template((spec.Slot(256), *ADDS_BOS.single)), "", ["error"]),
    ],
)
def test_a_second_bos_is_found_wherever_it_comes_from(template, opening, severities):
    config = configured(chat_templates=(("default", opening + "{{ messages[0].content }}"),))
    findings = found(changed(template=template, config=config), "double-bos")
    assert [finding.severity for finding in findings] == severities


@pytest.fixture
def folder(tmp_path):
    """Writes a model's folder, with these changes to its tokenizer.json and these sidecars."""

    def write(edit=lambda file: None, **sidecars):
        changed().save(tmp_path / "tokenizer.json")
        file = json.loads((tmp_path / "tokenizer.json").read_bytes())
        edit(file)
        files = {"tokenizer": file, "tokenizer_config": {}} | sidecars
        files["tokenizer_config"] = {"bos_token": "<s>", "eos_token": "</s>"} | files[
            "tokenizer_config"
        ]
        for name, content in files.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(content))
        return tmp_path

    return write


def test_files_that_agree_get_no_complaint(folder):
    listed = {"256": {"content": "<s>", "special": True}}
    settings = {"add_bos_token": False, "added_tokens_decoder": listed}
    model = {"vocab_size": 259, "eos_token_id": [258, 257], "pad_token_id": None}
    assert complaints(folder(tokenizer_config=settings, config=model)) == set()


@pytest.mark.parametrize(
    ("sidecars", "check"),
    [
        ({"tokenizer_config": {"add_bos_token": True}}, "config-template"),
        ({"tokenizer_config": {"eos_token": "<|end|>"}}, "config-tokens"),
        ({"tokenizer_config": {"eos_token": None}}, "no-eos"),
        (
            {
                "tokenizer_config": {
                    "added_tokens_decoder": {"257": {"content": "<s>", "special": True}}
                }
            },
            "config-ids",
        ),
        ({"config": {"eos_token_id": 2}}, "config-roles"),
        ({"config": {"pad_token_id": -1}}, "config-roles"),
        ({"config": {"vocab_size": 256}}, "too-few-rows"),
    ],
)
def test_a_config_that_disagrees_with_the_file_is_found(folder, sidecars, check):
    assert complaints(toksmith.load(folder(**sidecars))) == {check}


def test_an_id_that_the_file_lists_in_vain_is_an_error(folder):
    path = folder(lambda file: file["added_tokens"][2].update(id=300))
    [finding] = found(path, "config-ids")
    assert finding.example == '"<pad>" is listed as 300 but is 258'


def test_a_tokenizer_whose_files_are_gone_is_still_audited(folder):
    tok = toksmith.load(path := folder())
    for file in path.iterdir():
        file.unlink()
    assert complaints(tok) == complaints(pickle.loads(pickle.dumps(tok))) == set()


def test_padding_and_truncation_in_the_file_are_warnings(folder):
    path = str(folder() / "tokenizer.json")
    theirs = tokenizers.Tokenizer.from_file(path)
    theirs.enable_truncation(128)
    theirs.enable_padding(length=128, pad_id=258)
    theirs.save(path)
    assert complaints(path) == {"saved-truncation", "saved-padding"}


# Splitting


def test_gpt2s_splitting_is_described(gpt2):
    messages = {finding.check: finding.message for finding in audit(gpt2)}
    assert "irregularly" in messages["digits"]
    assert "a token for each space" in messages["indentation"]
    assert "with the word after it" in messages["spaces"]


@pytest.mark.parametrize(
    ("pattern", "rule"),
    [
        (r"\d", "one digit at a time"),
        (r"\d{1,3}", "into groups of 3 from the left"),
        (r"\d{1,3}(?=(?:\d{3})*\b)", "into groups of 3 from the right"),
    ],
)
def test_the_rule_for_digits_is_named(pattern, rule):
    groups = [f"{number:0{size}}" for size in (2, 3) for number in range(10**size)]
    steps = (spec.Split(spec.Pattern(pattern, "oniguruma")), spec.ByteLevel())
    tok = Tokenizer(spec.Spec(splitters=steps, model=spec.RankBPE((*ALPHABET, *groups))))
    assert found(tok, "digits")[0].message == f"Numbers are split {rule}."


# The embedding


@pytest.mark.parametrize(
    "config",
    [
        {"vocab_size": 264, "hidden_size": 64},
        {"vocab_size": 264, "n_embd": 64},
        {"vocab_size": 264, "embedding_size": 64, "hidden_size": 512},
        {"vocab_size": 259, "embedding_size": 264, "d_model": 64},
        {"hidden_size": 7, "text_config": {"vocab_size": 264, "hidden_size": 64}},
    ],
)
def test_the_embeddings_size_is_read_from_any_familys_config(config):
    [finding] = found(changed(), "embedding-size", config=config)
    assert finding.message == "The embedding has 264 × 64 = 16,896 parameters."
    assert complaints(changed(), config=config) == set()


def test_too_few_rows_are_an_error_that_names_the_ids(tmp_path):
    (tmp_path / "config.json").write_text('{\r\n"vocab_size": 257}', "utf-8-sig")
    [finding] = found(changed(), "too-few-rows", config=tmp_path)
    assert (finding.severity, finding.ids) == ("error", (257, 258))


def test_far_too_many_rows_suggest_another_tokenizer():
    assert complaints(changed(), config={"vocab_size": 32_000}) == {"spare-rows"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no file"),
        ("{", "not JSON"),
        ("[]", "vocab_size"),
        ('{"vocab_size": "9"}', "vocab_size"),
    ],
)
def test_a_bad_config_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "config.json").write_text(content)
    with pytest.raises(toksmith.ToksmithError, match=message):
        audit(changed(), config=tmp_path / "config.json")


def test_a_size_that_no_tensor_can_have_is_refused():
    with pytest.raises(toksmith.FormatError, match="no whole number for vocab_size"):
        audit(changed(), config={"vocab_size": 10**400})


# A corpus


def test_usage_lists_what_never_and_rarely_occurs():
    usage = token_usage(changed(template=ADDS_BOS), ["aaab", "acc"], rare=2)
    assert usage.tokens == usage.counts.sum() == 7
    assert [(token.text, token.occurrences) for token in usage.rare] == [("b", 1), ("c", 2)]
    assert [token.id for token in usage.never] == [i for i in range(256) if i not in b"abc"]


def test_a_corpus_is_read_from_files_and_must_be_large_to_warn(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"body": "ab"}\n')
    assert audit(changed(), corpus=tmp_path, field="body").usage.tokens == 2
    assert complaints(changed(), corpus=tmp_path, field="body") == set()
    (tmp_path / "b.txt").write_text("a" * 30_000)
    assert complaints(changed(), corpus=[tmp_path / "b.txt"]) == {"unused-tokens"}


def test_usage_needs_some_text():
    with pytest.raises(toksmith.ArgumentError, match="texts or files"):
        token_usage(changed())


# Real files


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bert-base-cased", "round-trip unknown-characters unreachable"),
        ("cl100k", "gaps"),
        ("clip", "round-trip pad-is-eos unreachable"),
        ("deepseek", "pad-is-eos config-template"),
        ("falcon", "vanishing-bytes"),
        ("llama2", ""),
        ("llama3", "double-bos"),
        ("minilm", "round-trip unknown-characters unreachable saved-truncation saved-padding"),
        ("mistral-v3", ""),
        ("rwkv", ""),
        ("smollm2", "vanishing-bytes pad-is-eos"),
        ("t5-small/spiece.model", "round-trip unknown-characters"),
        ("tekken", ""),
        ("gguf/ggml-vocab-phi-3.gguf", "pad-is-eos double-bos"),
    ],
)
def test_real_tokenizers_get_their_known_complaints_and_no_others(shared, name, expected):
    assert complaints(shared / "vocab" / name) == set(expected.split())


@pytest.mark.shared
def test_smollm2_drops_six_control_characters(shared):
    tok = toksmith.load(shared / "vocab" / "smollm2")
    lost = " ".join(f"0x{code:02X}" for code in range(128) if not tok.encode(chr(code)))
    [finding] = found(tok, "vanishing-bytes")
    assert "6 of them control characters" in finding.message
    assert lost in finding.message
