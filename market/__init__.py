"""What is true outside: the listing, the calendar, prices and bars, and where they come from."""
