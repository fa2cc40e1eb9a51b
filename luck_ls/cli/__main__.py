"""`python -m luck_ls.cli`, where `luck` is not on the PATH."""

from luck_ls.cli.main import main

main()
