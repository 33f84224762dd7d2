"""Behaviour units: which functions work together, what to call them, and what the code says they do."""
