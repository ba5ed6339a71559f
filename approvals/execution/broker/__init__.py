"""Carrying approved orders to the broker and back, and holding the book to the broker's balance."""
