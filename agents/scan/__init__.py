"""The five-minute scan: the rule decides when, agents how strongly."""
