"""Kills the product while it approves and fills, then audits what is left. See docs/kis.md."""
