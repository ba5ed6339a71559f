"""Carrying approved orders to KIS and back, and holding the book to the broker's balance."""
