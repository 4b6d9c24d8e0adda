"""Reading the files that commands take besides documents: ids, chats, token lists and logs."""
