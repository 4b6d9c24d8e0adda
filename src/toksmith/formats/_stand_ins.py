"""What several writers put in place of what their formats can't hold."""

from toksmith.spec import Spec


def placeholder(token_id: int) -> str:
    """A piece for an id that has none, in a format that allows no gaps."""
    return f"<toksmith:gap:{token_id}>"


def describe_wrapping(spec: Spec) -> list[str]:
    """A note of the ids that `add_special` puts around a text, for a library that adds none."""
    contents = [slot.content for slot in spec.template.single]
    if contents == ["A"]:
        return []
    wrapped = ", ".join("*ids" if content == "A" else str(content) for content in contents)
    return [f"The file can't add the ids that go around a text. The model expects [{wrapped}]."]
