class Problem(Exception):
    """Something the owner can put right. Its message is one line of Korean, fit to show as it is."""
