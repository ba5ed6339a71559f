"""Each module fills one part of a new demo: `seed(demo)` runs in the order of its `ORDER`."""
