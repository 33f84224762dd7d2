"""Lists of one kind of thing across the project: its tools, prompts, settings, limits and state."""
