"""Units: the behaviours that someone has written, and the classes and modules that nobody has yet."""
