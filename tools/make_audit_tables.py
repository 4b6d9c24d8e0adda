"""Write the pinned tables of scripts, look-alikes and invisible characters, from ICU's data.

It needs ICU 72, which has Unicode 15 and is Debian 12's package libicu72. With --check, write
nothing, and exit 1 if the committed tables differ.
"""

import ctypes
import sys
from collections import defaultdict

from tables import PACKAGE, as_gaps, write_or_check

FOLDER = PACKAGE / "audit" / "_data"
VERSION = 72
ICU = ctypes.CDLL(f"libicui18n.so.{VERSION}")
UTF16 = "utf-16-le" if sys.byteorder == "little" else "utf-16-be"


def call(name: str, result: type, *arguments: object):
    function = getattr(ICU, f"{name}_{VERSION}")
    function.restype = result
    return function(*arguments)


def checked(name: str, result: type, *arguments: object):
    """Call one of the functions whose last argument takes an error code."""
    status = ctypes.c_int(0)
    value = call(name, result, *arguments, ctypes.byref(status))
    if status.value > 0:
        sys.exit(f"{name} failed with ICU's error {status.value}")
    return value


class Handle(ctypes.c_void_p):
    """ctypes leaves a subclass as it is, where it would turn c_void_p into an int."""


def members(handle: Handle) -> list[int]:
    start, last = ctypes.c_int(), ctypes.c_int()
    codes: list[int] = []
    for item in range(call("uset_getItemCount", ctypes.c_int, handle)):
        ends = ctypes.byref(start), ctypes.byref(last)
        checked("uset_getItem", ctypes.c_int, handle, item, *ends, None, 0)
        codes += range(start.value, last.value + 1)
    return codes


def matching(pattern: str) -> list[int]:
    return members(checked("uset_openPattern", Handle, pattern.encode(UTF16), len(pattern)))


def scripts() -> dict[str, list[int]]:
    """The letters of each script."""
    letters = defaultdict(list)
    for code in matching("[[:L:]-[:sc=Common:]-[:sc=Inherited:]]"):
        script = checked("uscript_getScript", ctypes.c_int, code)
        letters[call("uscript_getName", ctypes.c_char_p, script).decode()].append(code)
    return {name.replace("_", " "): as_gaps(map(chr, codes)) for name, codes in letters.items()}


def confusables() -> dict[str, list[str]]:
    """The letters that share each skeleton of UTS #39: those in common use, and then the rest."""
    checker = checked("uspoof_open", Handle)
    common = set(members(checked("uspoof_getRecommendedSet", Handle)))
    groups: dict[str, list[str]] = defaultdict(lambda: ["", ""])
    buffer = ctypes.create_string_buffer(256)
    for code in matching("[:L:]"):
        data = chr(code).encode()
        size = checked(
            "uspoof_getSkeletonUTF8", ctypes.c_int, checker, 0, data, len(data), buffer, len(buffer)
        )
        groups[buffer.raw[:size].decode()][code not in common] += chr(code)
    # Ideographs and syllables resemble only their own variants, and are most of the data.
    square = set(map(chr, matching("[[:sc=Han:][:sc=Hangul:]]")))
    return {
        skeleton: group
        for skeleton, group in groups.items()
        if group[0] and len("".join(group)) > 1 and not square.issuperset("".join(group))
    }


def properties() -> dict[str, list[int]]:
    patterns = {
        "ignorable": "[:Default_Ignorable_Code_Point:]",
        "right to left": "[[[:bc=R:][:bc=AL:]]&[:L:]]",
    }
    return {name: as_gaps(map(chr, matching(pattern))) for name, pattern in patterns.items()}


FILES = {"scripts": scripts, "confusables": confusables, "properties": properties}

if __name__ == "__main__":
    sys.exit(write_or_check(__doc__, FOLDER, FILES))
