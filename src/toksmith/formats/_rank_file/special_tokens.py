"""The special tokens of the known rank files. Each is spelled "<|name|>"."""


def r50k() -> dict[str, int]:
    return _from(50256, "endoftext")


def p50k_edit() -> dict[str, int]:
    return r50k() | _from(50281, "fim_prefix", "fim_middle", "fim_suffix")


def cl100k() -> dict[str, int]:
    first = _from(100257, "endoftext", "fim_prefix", "fim_middle", "fim_suffix")
    return first | _from(100276, "endofprompt")


def o200k() -> dict[str, int]:
    return _from(199999, "endoftext") | _from(200018, "endofprompt")


def o200k_harmony() -> dict[str, int]:
    """As in tiktoken, 200018 has two spellings: o200k's, and a reserved one."""
    return o200k() | _from(
        199998,
        *("startoftext", "endoftext"),
        *_numbered("reserved", 200000, 200001),
        *("return", "constrain", "reserved_200004", "channel", "start", "end", "message"),
        *_numbered("reserved", 200009, 200011),
        "call",
        *_numbered("reserved", 200013, 201087),
    )


def llama3() -> dict[str, int]:
    return _from(
        128000,
        *("begin_of_text", "end_of_text"),
        *_numbered("reserved_special_token", 0, 1),
        *("finetune_right_pad_id", "step_id", "start_header_id", "end_header_id"),
        *("eom_id", "eot_id", "python_tag", "image"),
        *_numbered("reserved_special_token", 2, 245),
    )


def llama4() -> dict[str, int]:
    return _from(
        200000,
        *("begin_of_text", "end_of_text", "fim_prefix", "fim_middle", "fim_suffix"),
        *("header_start", "header_end", "eom", "eot", "step"),
        *_numbered("text_post_train_reserved_special_token", 0, 5),
        *("python_start", "python_end", "finetune_right_pad"),
        *_numbered("text_post_train_reserved_special_token", 8, 68),
        *("image_start", "image_end"),
        *_numbered("vision_reserved_special_token", 0, 1),
        *("tile_x_separator", "tile_y_separator"),
        *_numbered("vision_reserved_special_token", 2, 5),
        *("image", "vision_reserved_special_token_6", "patch"),
        *_numbered("vision_reserved_special_token", 7, 1047),
        *_numbered("reasoning_reserved_special_token", 0, 7),
        *("reasoning_thinking_start", "reasoning_thinking_end"),
        *_numbered("reserved_special_token", 0, 903),
    )


def qwen() -> dict[str, int]:
    return _from(151643, "endoftext", "im_start", "im_end", *_numbered("extra", 0, 204))


def _from(first_id: int, *names: str) -> dict[str, int]:
    return {f"<|{name}|>": token_id for token_id, name in enumerate(names, first_id)}


def _numbered(stem: str, first: int, last: int) -> list[str]:
    return [f"{stem}_{number}" for number in range(first, last + 1)]
