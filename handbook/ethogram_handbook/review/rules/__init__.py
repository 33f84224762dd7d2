"""Rules that are sure enough to make a file likely by themselves."""
