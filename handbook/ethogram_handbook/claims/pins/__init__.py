"""Pins: what is stored of cited code, by which it is found again and a change to it is noticed."""
