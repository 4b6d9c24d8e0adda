"""Conversations as a model's own template writes them, in which no message can forge a turn."""

from toksmith.chat._encode import Chat, encode
from toksmith.chat._fit import Fitted, fit
from toksmith.fit import Counter

__all__ = ["Chat", "Counter", "Fitted", "encode", "fit"]
