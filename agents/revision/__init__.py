"""Answering `3번 수정: 절반만` with a new, linked card, or a reason why not."""
