from anyof.cli import main

main()
