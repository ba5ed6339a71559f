"""The room, mirrored to the paired owner on Telegram."""
