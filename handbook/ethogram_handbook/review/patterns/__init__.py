"""Rules that read the lines of any language for a pattern that the change followed in some places and not in others."""
