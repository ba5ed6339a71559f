"""The account at its broker: `protocol` is what one offers, and `registry` says which one it is.

`kis`, `reading`, `overseas`, `placing` and `checks` speak to KIS. `placing` is the one module that can trade.
"""
