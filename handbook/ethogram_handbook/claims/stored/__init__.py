"""Units that an agent or a model has written, kept in the repository under `.ethogram/`."""
