"""Reads a change that has been made, and reports what it has probably missed."""
