"""The same scan, cards, guard and book, run in memory over past bars."""
