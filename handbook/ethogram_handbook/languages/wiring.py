"""Goes with its last import."""


def add_wiring(*_: object) -> None:
    """The emitter has done it."""
