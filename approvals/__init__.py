"""Who decides: cards, the owner's commands, execution and the chat room."""
