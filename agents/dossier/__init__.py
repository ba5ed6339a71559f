"""Dossiers as the agents read them: a stock with our own history of it, and the portfolio."""
