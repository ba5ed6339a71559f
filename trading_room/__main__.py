from trading_room.cli import main

main()
