"""What is said about the code: the gate and its pins, the unit files, and the units that nobody has written."""
