from benchhub.cli import main

main(prog_name="benchhub")
