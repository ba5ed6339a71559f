"""The account at KIS. `reading` only looks; `placing` is the one module that can trade."""
