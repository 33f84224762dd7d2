"""Every place that one thing lives."""
