"""The commands. The command `name` is the function `name` in the module `name`."""
