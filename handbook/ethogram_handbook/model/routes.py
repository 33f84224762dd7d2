"""HTTP routes, in one form for the server that declares them and the client that calls them."""

from typing import Final, NamedTuple

ROUTE: Final = "route"
"""The kind of `Declaration` of each. Its name is the last fixed segment, and its detail the whole route."""
ROUTES: Final = "<routes>"
"""The scope of their handlers, by the whole route."""
WRAPPER: Final = "request wrapper"
"""The kind of `Declaration` of a function that sends a request to the path that it is given, with the method."""
HOLE: Final = "{}"
ANY_METHOD: Final = "*"


class Route(NamedTuple):
    method: str
    segments: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Route":
        method, _, path = text.partition(" /")
        return cls(method, tuple(path.split("/")))

    def __str__(self) -> str:
        return f"{self.method} /{'/'.join(self.segments)}"

    @property
    def fixed(self) -> list[str]:
        return [segment for segment in self.segments if segment != HOLE]

    def fit(self, request: "Route") -> tuple[int, ...] | None:
        """How well this route fits a request, if it does. Either may lack a prefix that is given somewhere else."""
        if ANY_METHOD not in (self.method, request.method) and self.method != request.method:
            return None
        pairs = list(zip(reversed(self.segments), reversed(request.segments), strict=False))
        if any(own not in (HOLE, asked) for own, asked in pairs):
            return None
        fixed = sum(own != HOLE for own, _ in pairs)
        return (fixed, len(pairs), -abs(len(self.segments) - len(request.segments))) if fixed else None
