"""Conversations as a model's own template writes them, in which no message can forge a turn."""

from toksmith.chat._dialogue import Call, Dialogue, Media, Message, Text
from toksmith.chat._encode import Chat, encode, encode_dialogue
from toksmith.chat._fit import Fitted, fit
from toksmith.chat._read import is_chat, read_chat
from toksmith.chat._records import dialogue_in
from toksmith.chat._template import find_source
from toksmith.chat._vocabulary import foreign_markers
from toksmith.fit import Counter

# These are public. The other names are for the rest of toksmith.
__all__ = ["Chat", "Counter", "Fitted", "encode", "fit"]
