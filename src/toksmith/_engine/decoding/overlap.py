"""How much of a growing text must wait, because a string that is looked for may start in it."""


def start_of_unfinished(wanted: str, text: str) -> int:
    """Where the longest end of `text` starts that more text could make into `wanted`."""
    at = text.find(wanted[0], max(0, len(text) - len(wanted) + 1))
    while at >= 0 and not wanted.startswith(text[at:]):
        at = text.find(wanted[0], at + 1)
    return len(text) if at < 0 else at
