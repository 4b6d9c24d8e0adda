"""Patterns drawn at random, from the syntax that both dialects share."""


def random_class(rng, depth=2):
    parts = ["a", "b", "B", "k", "a-z", "A-b", "é-ǅ", r"\s", r"\S", r"\h", r"\n", "[:^space:]"]
    inside = "".join(
        random_class(rng, depth - 1) if depth and rng.random() < 0.2 else rng.choice(parts)
        for _ in range(rng.randint(1, 3))
    )
    if depth and rng.random() < 0.2:
        inside += "&&" + random_class(rng, depth - 1)
    return f"[{rng.choice(['', '^'])}{inside}]"


def random_item(rng, depth):
    roll = rng.random()
    if roll < 0.08:
        return rng.choice(["^", "$", r"\A", r"\z", r"\Z", r"\G", r"\b", "(?i)", "(?m)", "(?-i)"])
    if roll < 0.11:
        return rng.choice([r"\1", r"\2", r"(.)\1", r"([ab])\1+", r"(a*b?)\1"])
    if depth and roll < 0.2:
        return f"(?{rng.choice(['=', '!', '<=', '<!'])}{random_pattern(rng, depth - 1)})"
    if depth and roll < 0.45:
        atom = f"({rng.choice(['', '?:', '?:', '?>', '?i:'])}{random_pattern(rng, depth - 1)})"
    elif roll < 0.55:
        atom = random_class(rng)
    else:
        atom = rng.choice([*"aaaabbbAs .", r"\s", r"\S", r"\d", r"\n", r"\p{Lt}"])
    if rng.random() < 0.5:
        return atom
    count = rng.choice([*"??**++", "{2}", "{1,2}", "{,2}", "{2,}", "{2,3}", "{1}"])
    return atom + count + rng.choice(["", "", "", "?", "+"])


def random_pattern(rng, depth=2):
    return "|".join(
        "".join(random_item(rng, depth) for _ in range(rng.choice([0, 1, 1, 1, 1, 2, 2, 2, 3, 4])))
        for _ in range(rng.choice([1, 1, 2, 3]))
    )
