from sgpc.cli import main

main()
