"""The stored scout, in the order it runs: poll, sift, check, judge, act, calibrate, report."""
