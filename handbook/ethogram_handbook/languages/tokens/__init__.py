"""Code as tokens that a formatter does not change. Pins are made from them."""
