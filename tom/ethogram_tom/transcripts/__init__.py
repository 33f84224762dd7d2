"""Agents' logs as a bank: reading each format, naming the actions, and freezing decisions as snapshots."""
