"""Runs chat templates in a sandbox: for chats, and to learn which tokens mark a turn."""
