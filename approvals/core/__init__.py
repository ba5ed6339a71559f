"""Every rule of cards and orders, in memory: no database, clock or network. Services and replay both run it."""
