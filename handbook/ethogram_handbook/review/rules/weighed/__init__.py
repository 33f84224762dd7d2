"""The rules whose findings are weighed, as none of them is sure enough alone."""
