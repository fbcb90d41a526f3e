from fewface.cli.commands import main

main()
