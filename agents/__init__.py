"""Who has opinions. Agents hand in drafts and speak in the room; they cannot trade."""
