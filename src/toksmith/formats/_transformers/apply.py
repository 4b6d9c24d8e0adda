"""Lay the sidecars over the Spec of a file that is a whole tokenizer."""

from msgspec.structs import replace

from toksmith._support import MOST_UNLISTED_TOKENS, check_limit
from toksmith.errors import UnsupportedError
from toksmith.formats._transformers import families
from toksmith.formats._transformers.families import Family
from toksmith.formats._transformers.settings import Settings, Token
from toksmith.formats._transformers.stated import with_stated_steps
from toksmith.formats._transformers.tokens import Tokens, named_roles
from toksmith.spec import Config, RankBPE, Roles, SentencePieceDecoder, Slot, Spec, Template


def apply_settings(spec: Spec, settings: Settings) -> Spec:
    tokens = Tokens(spec)
    family = _family(spec, settings)
    is_sentencepiece = any(isinstance(step, SentencePieceDecoder) for step in spec.decoders)
    # No class reads toksmith's own file, so none can change its steps.
    has_class = not settings.main_name.endswith(".toksmith")
    if is_sentencepiece:
        family = _sentencepiece_family(tokens, settings, family) if has_class else family
        _add_to_sentencepiece(tokens, settings, family)
    else:
        for token_id, token in settings.numbered_tokens().items():
            # tokenizers does its own numbering, but a rank file's ids may have gaps.
            is_new = isinstance(spec.model, RankBPE) and tokens.id_of(token.content) is None
            if settings.overrides_tokens or not tokens.is_added(token.content):
                tokens.add(token, token_id if is_new else None)
    tokens.add_missing([*settings.roles().values(), *settings.other_special_tokens()])

    # A role that the file itself gives counts for more than the family's.
    own = spec.config.roles
    usual = {role: text for role, text in family.roles.items() if getattr(own, role) is None}
    roles = tokens.roles(named_roles(settings, family._replace(roles=usual), tokens), own)
    if is_sentencepiece:
        spec = replace(spec, template=with_bos_and_eos(spec.template, settings, family, roles))
    if has_class and not settings.has_own_class():
        spec = with_stated_steps(spec, settings, family)
    return replace(tokens.into(spec), config=configured(spec.config, settings, roles))


def _family(spec: Spec, settings: Settings) -> Family:
    if class_name := settings.class_name():
        return families.family_named(class_name)
    if settings.roles() or not settings.files:
        return families.UNKNOWN
    # Tokens that look like a family's give its roles, but nothing that would change an id.
    specials = {token.text for token in spec.added_tokens if token.special}
    return Family(families.family_with(specials).roles)


def _sentencepiece_family(tokens: Tokens, settings: Settings, family: Family) -> Family:
    """The family, if it is one that is known to keep a SentencePiece model's ids."""
    if settings.has_own_class():
        raise _other_ids("its class is the repository's own code, which toksmith never runs")
    if class_name := settings.class_name():
        if family.pipeline not in families.SENTENCEPIECE_PIPELINES:
            raise _other_ids(f"{class_name!r} can have its own numbering or steps")
        return family
    if settings.main_name == "sentencepiece.bpe.model":
        raise _other_ids("a fairseq model has its own numbering")
    has_cls = any(map(tokens.is_added, ("[CLS]", "<cls>")))
    if settings.main_name == "spiece.model" and has_cls:
        raise _other_ids("it has a CLS token, as ALBERT and XLNet do, which have their own steps")
    return family._replace(pipeline="llama")


def _add_to_sentencepiece(tokens: Tokens, settings: Settings, family: Family) -> None:
    numbered = settings.numbered_tokens()
    for token_id, token in numbered.items():
        known = tokens.id_of(token.content)
        if known not in (None, token_id):
            raise _other_ids(f"its sidecars move {token.content!r} from id {known} to {token_id}")
        if token.special or known is None:  # the model itself keeps its user-defined pieces whole
            tokens.add(replace(token, normalized=False), token_id)
    count = settings.get("extra_ids", int, family.sentinels) if family.sentinels else 0
    for number in reversed(range(check_limit(count, MOST_UNLISTED_TOKENS, "extra_ids"))):
        tokens.add_missing([Token(f"<extra_id_{number}>", special=True)])


def _other_ids(reason: str) -> UnsupportedError:
    return UnsupportedError(
        f"{reason}, so this SentencePiece file's ids are not the model's, as far as toksmith can "
        "tell. Save a tokenizer.json with transformers and load that, or name the file itself for "
        "SentencePiece's own ids."
    )


def with_bos_and_eos(
    template: Template, settings: Settings, family: Family, roles: Roles
) -> Template:
    add_bos = settings.get("add_bos_token", bool, family.add_bos)
    add_eos = settings.get("add_eos_token", bool, family.add_eos)
    if family.pipeline == "t5" and (add_bos or not add_eos):
        settings.corrected(
            "T5's class adds EOS alone, whatever add_bos_token and add_eos_token say"
        )
        add_bos, add_eos = False, True
    if add_bos is None and add_eos is None:
        return template
    before = [roles.bos] if add_bos and roles.bos is not None else []
    after = [roles.eos] if add_eos and roles.eos is not None else []
    first = (*map(Slot, before), Slot("A"), *map(Slot, after))
    type_id = 0 if family.add_eos else 1  # T5 has no second type
    second = (Slot("B" if slot.content == "A" else slot.content, type_id) for slot in first)
    return Template(first, (*first, *second))


def configured(config: Config, settings: Settings, roles: Roles) -> Config:
    return replace(
        config,
        roles=roles,
        max_length=settings.max_length() or config.max_length,
        padding_side=settings.side("padding_side", config.padding_side),
        truncation_side=settings.side("truncation_side", config.truncation_side),
        chat_templates=tuple(settings.chat_templates().items()) or config.chat_templates,
        named_tokens=tuple(sorted(settings.named_tokens().items())) or config.named_tokens,
    )
