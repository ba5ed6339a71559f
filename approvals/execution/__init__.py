"""The only code that changes the book, anchors or principles, or sends an order."""
