"""Long rehearsals of failure, run against the fakes."""
