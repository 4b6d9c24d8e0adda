"""Conversations as a model's own template writes them, in which no message can forge a turn."""

from toksmith.chat._dialogue import Call as Call
from toksmith.chat._dialogue import Dialogue as Dialogue
from toksmith.chat._dialogue import Media as Media
from toksmith.chat._dialogue import Message as Message
from toksmith.chat._dialogue import Text as Text
from toksmith.chat._encode import Chat, encode
from toksmith.chat._encode import encode_dialogue as encode_dialogue
from toksmith.chat._fit import Fitted, fit
from toksmith.chat._read import is_chat as is_chat
from toksmith.chat._read import read_chat as read_chat
from toksmith.chat._records import dialogue_in as dialogue_in
from toksmith.chat._template import find_source as find_source
from toksmith.chat._vocabulary import foreign_markers as foreign_markers
from toksmith.fit import Counter

# The other names are for the rest of toksmith.
__all__ = ["Chat", "Counter", "Fitted", "encode", "fit"]
