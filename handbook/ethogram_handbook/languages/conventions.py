"""The kinds of rule by which a language declares what its libraries and frameworks mean.

Each language lists its rules in its own `conventions.py`. A new rule of a known kind is one entry there.
"""

import re
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Final, Literal, NamedTuple

from msgspec import Struct

from ethogram_handbook.model.uses import UseKind

EffectKind = Literal["network", "model", "subprocess", "files", "database", "exit", "input"]
PARSED_FLAGS = ("parse_args()", "Namespace()")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Forwarder(NamedTuple):
    """Calling one of `methods` on a function that has one of `decorators` calls the function."""

    framework: str
    decorators: frozenset[str]
    methods: frozenset[str]


class Dispatcher(NamedTuple):
    """Sending an event calls the functions that listen for it. Each set holds names of methods or of decorators."""

    framework: str
    listens_on: frozenset[str] = frozenset()  # `saved.connect(handler)`
    sends_on: frozenset[str] = frozenset()  # `saved.send()`
    listens_for: frozenset[str] = frozenset()  # `bus.on("saved", handler)`, `@receiver(saved)`
    sends: frozenset[str] = frozenset()  # `bus.emit("saved")`, `bus.publish(Saved())`


class EventRole(NamedTuple):
    listens: bool
    event_is_receiver: bool


EMITTERS: Final = Dispatcher(
    "event emitters and buses",
    listens_for=words("on once subscribe listen add_listener addListener addEventListener listens_for"),
    sends=words("emit publish dispatch fire trigger"),
)


class Orm(Struct, frozen=True, dict=True):
    """Keywords and strings in a query name the fields of its model."""

    framework: str
    bases: frozenset[str]  # a model descends from a class outside the project, and has one of these as a base
    markers: frozenset[str] = frozenset()  # or one of these as a member
    managers: frozenset[str] = frozenset()  # a model's attributes that are a query for it
    starters: frozenset[str] = frozenset()  # functions that make a query for their first argument
    fetchers: frozenset[str] = frozenset()  # methods that give one object of the model that they are given first
    reading: frozenset[str] = frozenset()  # methods whose keywords are fields that are read
    writing: frozenset[str] = frozenset()
    creating: frozenset[str] = frozenset()
    naming: frozenset[str] = frozenset()  # methods whose strings are fields that are read
    expressions: frozenset[str] = frozenset()  # the same, for functions that are not called on a query
    giving_one: frozenset[str] = frozenset()  # methods that give one object
    giving_rows: frozenset[str] = frozenset()  # methods that give another query for the model
    separator: str = ""  # between a field and what follows it in a keyword

    @cached_property
    def methods(self) -> frozenset[str]:
        return self.reading | self.writing | self.creating | self.naming | self.expressions


class Injector(NamedTuple):
    """A parameter is filled by calling the provider of its name."""

    framework: str
    providers: frozenset[str]  # decorators
    consumers: str  # how the names of other functions that ask for values begin
    shared_file: str  # its providers serve its folder, and those below
    askers: frozenset[str] = frozenset()  # decorators whose strings name more providers to call
    fillers: frozenset[str] = frozenset()  # decorators whose first argument names parameters that they fill themselves


class SettingsClass(NamedTuple):
    """Each field is filled from the variable of the environment that has its name, after a prefix."""

    framework: str
    bases: frozenset[str]
    prefix_option: str
    alias_options: tuple[str, ...]  # a field's options that name its variable outright


class SettingsModule(NamedTuple):
    """The attributes of an object outside the project are the variables of one of the project's modules."""

    framework: str
    holder: str
    module: str


class Conventions(Struct, frozen=True, dict=True):
    effects: Mapping[EffectKind, str] = {}
    """A pattern for the dotted names of the outside calls that have each effect."""
    model_calls: str = "(?!)"
    """A pattern for how a provider's SDK is called, as the code spells it, for a client whose type is not known."""
    everyday: frozenset[str] = frozenset()
    """Names that the standard library uses so widely that a match by name alone is more often wrong than right."""
    run_unnamed: frozenset[str] = frozenset()
    """Functions and methods that the language runs although no code names them."""
    mutators: frozenset[str] = frozenset()
    """Methods that change their receiver."""
    argument_mutators: frozenset[str] = frozenset()
    """Functions that change their first argument, as code spells them."""
    unwrappers: frozenset[str] = frozenset()
    """Methods that give what their receiver holds, so that to change the one is to change the other."""
    keyed_methods: Mapping[str, UseKind] = {}
    """Methods whose first argument is a key."""
    environments: frozenset[str] = frozenset()
    """The names of what holds the variables of the environment."""
    exits: frozenset[str] = frozenset()
    """The functions that end the process, as code spells them."""
    collectors: frozenset[str] = frozenset()
    """Functions that make a collection of the items that they are given."""
    capitals_mark_members: bool = False
    """Whether only a name that begins in upper case can be a member of an enumeration."""
    collection_methods: Mapping[str, Literal["item", "same", "values", "pairs"]] = {}
    """What each method of a list or a dictionary gives: one item, the same again, its values, or those in pairs."""
    operators: Mapping[str, str] = {}
    """The method that each operator calls."""
    built_ins: frozenset[str] = frozenset()
    """Types and functions whose values are never the project's."""
    flag_libraries: frozenset[str] = frozenset()
    """Packages whose own functions read a flag by its name, as `viper.GetString` does."""
    flag_parsers: frozenset[str] = frozenset()
    """Functions and methods that give a parsed command line."""
    attributes_are_keys: bool = False
    """Whether `config.port` means the same as `config["port"]`."""
    flag_makers: frozenset[str] = frozenset()
    """Functions and methods that define a command-line flag."""
    renderers: frozenset[str] = frozenset()
    """Functions and methods whose keywords are the variables of a template."""
    forwarders: tuple[Forwarder, ...] = ()
    dispatchers: tuple[Dispatcher, ...] = (EMITTERS,)
    orms: tuple[Orm, ...] = ()
    injectors: tuple[Injector, ...] = ()
    settings_classes: tuple[SettingsClass, ...] = ()
    settings_modules: tuple[SettingsModule, ...] = ()

    @cached_property
    def keyword_methods(self) -> frozenset[str]:
        """Those whose keywords may name something other than a parameter."""
        return self.renderers.union(*(orm.methods for orm in self.orms))

    @cached_property
    def exit_names(self) -> frozenset[str]:
        return frozenset(name.rpartition(".")[2] for name in self.exits)

    @cached_property
    def argument_mutator_names(self) -> frozenset[str]:
        return frozenset(name.rpartition(".")[2] for name in self.argument_mutators)

    @cached_property
    def managers(self) -> frozenset[str]:
        return frozenset(name for orm in self.orms for name in orm.managers)

    @cached_property
    def event_methods(self) -> dict[str, list[EventRole]]:
        roles: dict[str, list[EventRole]] = {}
        for rule in self.dispatchers:
            for names, role in (
                (rule.listens_on, EventRole(listens=True, event_is_receiver=True)),
                (rule.sends_on, EventRole(listens=False, event_is_receiver=True)),
                (rule.listens_for, EventRole(listens=True, event_is_receiver=False)),
                (rule.sends, EventRole(listens=False, event_is_receiver=False)),
            ):
                for name in names:
                    if role not in roles.setdefault(name, []):
                        roles[name].append(role)
        return roles

    @cached_property
    def _match_effect(self) -> Callable[[str], re.Match[str] | None]:
        pattern = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in self.effects.items()) or "(?!)"
        return lru_cache(maxsize=1 << 12)(re.compile(pattern).fullmatch)

    def calls_a_model(self, spelled: str) -> bool:
        return re.search(rf"(?:^|\.)(?:{self.model_calls})$", spelled) is not None

    def effect_of(self, dotted: str) -> str | None:
        """`network:requests.post` for `requests.post`."""
        found = self._match_effect(dotted)
        return f"{found.lastgroup}:{dotted}" if found else None
