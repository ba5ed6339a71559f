"""Looking back: a score for every decision, and the weekly and monthly reports."""
