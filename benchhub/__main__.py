"""Makes `python -m benchhub` run the command line."""

from benchhub.cli import main

main(prog_name="benchhub")
