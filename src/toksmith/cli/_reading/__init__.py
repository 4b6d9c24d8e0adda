"""Readers of the files that commands take besides documents: ids, chats and token lists."""
