"""What is owned, and the rules for changing it: book, plans, principles, sizing and the guard."""
