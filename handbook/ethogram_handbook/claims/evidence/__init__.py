"""The gate, which admits a claim only if its code, facts and names are there."""
