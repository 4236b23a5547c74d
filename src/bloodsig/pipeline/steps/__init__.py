"""The function behind each step. Its arguments are named in `step_table`, and each thing that it returns
has `save(folder)` and `load(folder)`."""
