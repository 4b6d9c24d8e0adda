"""From a Spec to a running kernel.

`compiler` turns a Spec into an image, `cache` keeps images on the disk, and `Compiled` runs one.
A cached load needs only the last two, so they import nothing heavy.
"""

from toksmith._engine.compiled import Compiled, backend

__all__ = ["Compiled", "backend"]
