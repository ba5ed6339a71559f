"""The whole product on a simulated clock, with no keys and no network."""
