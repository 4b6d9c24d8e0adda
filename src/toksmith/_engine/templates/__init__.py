"""Run chat templates in a sandbox, both for chats and to learn which tokens mark a turn."""
