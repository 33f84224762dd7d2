"""The way from any function to a model, and the functions on it that count as the model call."""

from collections.abc import Collection

from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.anatomy.calls import AnyOverride, Calls, Hop, Node
from ethogram_handbook.claims.units.anatomy.ends import End
from ethogram_handbook.claims.units.anatomy.parts import Scored
from ethogram_handbook.claims.units.anatomy.routines import Call
from ethogram_handbook.claims.units.vocabulary import file_words, is_aside, own_words, owner_words, words_in

_PORT_DOUBT = 1.5
_ASIDE_DOUBT = 5.0
_LONGEST_ADAPTER = 9.0
_ANY_SERVICE = frozenset(words_in("client provider backend generator"))
_OF_INTERFACES = frozenset(words_in("like base interface protocol abc trait"))
_BEST_KNOWN = frozenset(words_in("openai anthropic litellm"))
_PLAINLY_ASKING = frozenset(words_in("generate chat complete completion"))


class Models:
    """A model is reached at an end, or at the interface that providers implement, which edges may not get past."""

    def __init__(self, calls: Calls, ends: dict[str, End], tools: Collection[str]) -> None:
        self._calls, self.ends = calls, ends
        sure: dict[Node, float] = {f: end.doubt + _unlikeliness(f) for f, end in ends.items()}
        ports: dict[Node, float] = {
            AnyOverride(m): _PORT_DOUBT for m in calls.overriders if _is_port(m) and m in calls.routines
        }
        self._to_ends = calls.towards(sure, _LONGEST_ADAPTER)
        # A tool may ask a model too, but that is not how the loop asks.
        self.field = calls.towards(sure | ports, shunned=tools)

    def way(self, caller: str, call: Call) -> list[Hop]:
        first = self._calls.end_of(call)
        nodes = self.field.back_from(first) if first else []
        if isinstance(nodes[-1], AnyOverride) and nodes[-1] in self._to_ends.distance:
            nodes += self._to_ends.back_from(nodes[-1])[1:]
        return self._calls.continued(caller, call, nodes)

    def sites(self, loop: str, way: list[Hop]) -> list[Scored]:
        """The call to the provider, the place where one provider is chosen among several, and the way in to those."""
        last = way[-1].callee if way else loop
        end = self.ends.get(last)
        said = f"{'Addresses' if end.is_address else 'Calls'} `{end.through}`." if end and end.through else ""
        found = [Scored(last, 1.0, end.line, said)] if end else []
        for hop in way:
            if (others := self._calls.implementations(hop.call.target)) and _is_port(hop.call.target):
                text = f"Each provider implements it. There are {len(others)}." if len(others) > 1 else ""
                found.append(Scored(hop.call.target, 0.9, 0, text))
                break
        gateways = (hop.caller for hop in way[1:] if _is_about_model(hop.caller))
        found += (Scored(function, 0.8 - 0.01 * rank) for rank, function in enumerate(gateways))
        found += [Scored(way[-1].caller, 0.5)] if len(way) > 1 and len(found) < 2 else []
        return [one for one in found if one.function in self._calls.routines] or [Scored(last, 1.0)]


def _unlikeliness(function: str) -> float:
    """Of several providers, a reader is shown one that they are likely to know."""
    named = words.PROVIDERS.intersection((*owner_words(function), *file_words(function))) - {"llm"}
    is_rare = bool(named) and named.isdisjoint(_BEST_KNOWN)
    return _ASIDE_DOUBT * is_aside(function) + 0.4 * is_rare + 0.03 * len(owner_words(function))


def _is_port(method: str) -> bool:
    own, owner = own_words(method), owner_words(method)
    if not own or own[0] in ("is", "support") or not words.NOT_CHAT.isdisjoint((*own, *owner)):
        return False
    owner = tuple(word for word in owner if word not in _OF_INTERFACES)
    if words.MODELS.isdisjoint(owner[-1:]) or words.ASKING.isdisjoint((own[0], own[-1])):
        return False
    is_clerical = own[0] in words.DESCRIBING - {"get", "creat"}
    return not is_clerical and bool(
        (words.MODELS - _ANY_SERVICE).intersection(owner) or _PLAINLY_ASKING.intersection(own)
    )


def _is_about_model(function: str) -> bool:
    own = own_words(function)
    around = (*own, *owner_words(function), *file_words(function))
    is_asking = not (words.ASKING | words.MODELS | {"send"}).isdisjoint(own)
    return is_asking and ("respons" in own or not (words.MODELS - _ANY_SERVICE).isdisjoint(around))
