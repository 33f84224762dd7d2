"""What a change does to behaviour: the guards, defaults, limits, exits, writes, calls and text that differ."""
