from optiviz.cli.main import main

main()
