"""Packing documents into rows of one length.

`plan` decides from the lengths alone where each document goes, and `rows` turns such a plan and its
ids into what a model takes.
"""
