"""Fuzzing: every parser is given damaged input, which it may refuse but must survive."""
