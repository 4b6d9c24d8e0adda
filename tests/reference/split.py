import regex


def isolate(patterns, text):
    """Each pattern in turn cuts every word so far before and after each of its matches."""
    words = [text]
    for pattern in patterns:
        words = [part for word in words for part in regex.split(f"({pattern})", word) if part]
    return words
