"""Theses that code watches: their checks, and drafts for the holdings that lack one."""
