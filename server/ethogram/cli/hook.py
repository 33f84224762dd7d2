"""`ethogram handbook-hook`."""

import click


@click.command("handbook-hook")
def handbook_hook() -> None:
    """Answer an agent's hook event, from standard input. `install` sets this up.

    After an edit it names the `together` claims and permission rules on the edited lines, once in a conversation.
    """
    from ethogram.hook import main

    main()
