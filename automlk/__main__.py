from automlk.cli import main

main()
