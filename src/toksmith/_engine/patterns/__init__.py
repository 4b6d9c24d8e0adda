"""Compiles the regular expressions of tokenizers and tiktoken for the kernel.

`parser` reads either dialect into a `tree`, whose classes come from the pinned Unicode tables. That
becomes a `program`, and the program an `automaton`. `cutter` says what words its matches make, and
`tables` lays it out. `scan_rule` recognizes the patterns that the vector scanner can run instead.
"""
