"""Texts to the padded matrices that a model takes.

`options` checks what was asked, `sequences` encodes, `windows` picks the ids that each row gets,
and `matrices` lays the rows out. Those need NumPy, so they are not imported with the package.
"""

from toksmith._core.model_inputs.result import ModelInputs

__all__ = ["ModelInputs"]
