from ssa.cli import main

main(prog_name="ssa")
