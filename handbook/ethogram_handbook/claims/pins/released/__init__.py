"""Follows the pins of formats 1 and 2. A claim keeps such a pin until it is next written or accepted."""
