"""The gate, which admits a claim only if the code has what it names and does not contradict what it says."""
