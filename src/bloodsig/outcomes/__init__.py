"""The kinds of outcome. Each is a class in the file of its name."""
