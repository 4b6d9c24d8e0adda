"""Reading a finished corpus: its documents, its windows, a summary of it, and a check of it."""
