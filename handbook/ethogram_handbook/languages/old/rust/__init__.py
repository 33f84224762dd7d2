"""The extractors of flows, notes and branches, which go with their last reader."""
