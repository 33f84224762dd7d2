"""What a writer is given: the project's outline, the code that decides one behaviour, or claims to review."""
