"""Documents to rows of one length.

`plan` decides from the lengths alone where each document goes, `rows` turns such a plan and its
ids into what a model takes, and `in_memory` is `toksmith.pack`.
"""
