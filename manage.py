#!/usr/bin/env python
from trading_room.cli import main

if __name__ == "__main__":
    main()
