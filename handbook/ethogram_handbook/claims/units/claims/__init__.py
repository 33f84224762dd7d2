"""Derived claims. Each is true or absent, and only what a maintainer would underline is drafted."""
