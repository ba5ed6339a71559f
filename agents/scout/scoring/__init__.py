"""What a post is worth. Pure functions: no database, clock or network."""
