"""Where a value comes from and where it goes: one search over the transfers that operations make."""
