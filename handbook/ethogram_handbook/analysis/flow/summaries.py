"""What the functions of libraries do with values. To add one, add a line to its language's table.

A line has the names that it is for, and its rules. `.get` is any method of that name, `json.loads` is a call that is
spelled or imported so, and `partial` is a function with or without its module. `Variant` is any call with a capital,
and `/1` asks for a single argument. A call that has no line derives its result from
all that it is given, and so does an argument that its rules do not name.

    A > B     what A holds goes to B          self, result    the receiver, and what the call gives
    A ~> B    B is computed from A            0, 1|args, key  an argument: by position, by either, or by name
    A @> B    A is the name of B              *               each argument
    A > use   A decides something             1..             the arguments from this one on, with the keywords
    A > nothing   A goes nowhere              event           what is sent with the event that argument 0 names

    A[]       each element                    F(0), F(*)      a parameter of the function F, or all of them
    A[0]      the one at this position        F(+)            those after the ones that the call has bound
    A[*]      each value of a mapping         F()             what F gives
    A[@0]     under the key in argument 0     A{}             the fields of A's class, by their names
    A[?]      each element, or else A itself  A[<-]           what is sent on a channel
"""

import re
from functools import cache
from typing import Final, NamedTuple

from ethogram_handbook.analysis.flow.transfers import Effect

_SAME = "0 > result"
_ITSELF = "self > result"
_ONE_OF = "* > result, * > use"
_ADDS = "* > self[]"
_HOLDS = "0 > self, 0 > use"
_EMITTERS = {".emit": "1.. > event", ".on .once .addListener .add_listener": "event > 1(*), self > result"}
_LOOKS_UP = "self[@0] > result, 1|default > result"

_PYTHON = {
    "str int float bool Path PurePath abspath realpath expanduser fspath Decimal SecretStr": _SAME,
    "copy deepcopy json.loads json.dumps asdict vars MappingProxyType": _SAME,
    "list tuple set frozenset sorted reversed iter deque": _SAME,
    ".strip .lstrip .rstrip .removeprefix .removesuffix .lower .upper .resolve .expanduser .absolute": _ITSELF,
    ".get_secret_value .model_dump .result .encode .decode": _ITSELF,
    "isinstance len hasattr callable type": "* ~> result",
    "cast": "1 > result",
    "min max": "*[?] > result, * > use",
    "next anext": "0[] > result, 1 > result",
    "dict OrderedDict SimpleNamespace": "0 > result, 1.. > result",
    "field Field": "0|default > result, default_factory() > result",
    "getenv environ.get": "0 @> result, 1|default > result",
    "getattr": "0[@1] > result, 2 > result",
    "setattr": "2 > 0[@1], 2 > 0{}[@1]",
    ".get .pop": _LOOKS_UP,
    ".set": "1 > self[@0]",
    ".set/1": _HOLDS,
    "ContextVar": "default > result",
    **_EMITTERS,
    ".parse_args .parse_intermixed_args": _ITSELF,
    ".parse_known_args": "self > result[0]",
    ".add_argument": "self > nothing",
    ".popleft .get_nowait": "self[] > result",
    ".setdefault": f"{_LOOKS_UP}, 1 > self[@0]",
    ".append .appendleft .add .put .put_nowait": _ADDS,
    ".insert": "1 > self[]",
    ".extend": "0[] > self[]",
    ".update": "0 > self, 1.. > self",
    ".values": "self[*] > result[]",
    ".items": "self[*] > result[][1]",
    "enumerate": "0[] > result[][1]",
    "zip": "0[] > result[][0], 1[] > result[][1], 2[] > result[][2]",
    "map .map .imap": "1[] > 0(0), 2[] > 0(1), 0() > result[]",
    "filter": "1[] > 0(0), 1 > result",
    "replace evolve": "0 > result, 1.. > 0{}",
    ".replace": "self ~> result",
    ".copy .model_copy": "self > result, update > self{}",
    "._replace .model_construct": "self > result, 0.. > self{}",
    ".model_validate .parse_obj": "0 > self{}",
    "partial": "1.. > 0(*), result(*) > 0(+), 0() > result()",
    "Thread Process": "args > target(*), kwargs > target(*)",
    "to_thread .submit .call_soon .call_soon_threadsafe .start_soon .run_sync .add_task": "1.. > 0(*), 0() > result",
    ".run_in_executor .call_later": "2.. > 1(*), 1() > result",
    "gather": "0.. > result",
    "asyncio.run create_task ensure_future wait_for shield .run_until_complete": _SAME,
}
_SCRIPT = {
    "String Number Boolean BigInt parseInt parseFloat structuredClone Set Map Array.from Buffer.from": _SAME,
    "Object.freeze JSON.parse JSON.stringify path.normalize Promise.resolve Promise.all": _SAME,
    "useCallback memo forwardRef debounce throttle": _SAME,
    ".trim .toLowerCase .toUpperCase .toString .valueOf .slice .sort .toSorted .reverse .flat .finally": _ITSELF,
    ".option .requiredOption .addOption .options .positional .argument .description .alias .usage .version": _ITSELF,
    ".opts .optsWithGlobals .parse .parseSync .parseAsync .strict .help": _ITSELF,
    ".action": "self > 0(0), self > 0(1), self > 0(2), self > result",
    "Math.min Math.max": _ONE_OF,
    ".get .getItem": _LOOKS_UP,
    ".set .setItem": "1 > self[@0]",
    ".set/1": _HOLDS,
    **_EMITTERS,
    ".push .unshift .add": _ADDS,
    ".pop .shift .at": "self[] > result",
    ".concat": "self > result, * > result",
    ".values": "self[*] > result[]",
    ".entries": "self[*] > result[][1]",
    "Object.values": "0[*] > result[]",
    "Object.entries": "0[*] > result[][1]",
    "Object.fromEntries": "0[][1] > result[*]",
    "Object.assign": "* > result, 1 > 0, 2 > 0, 1 > 0{}, 2 > 0{}",
    ".map": "self[] > 0(0), 0() > result[]",
    ".flatMap": "self[] > 0(0), 0() > result",
    ".forEach .some .every .findIndex": "self[] > 0(0), 0() ~> result",
    ".filter": "self[] > 0(0), self > result",
    ".find .findLast": "self[] > 0(0), self[] > result",
    ".reduce": "self[] > 0(1), 1 > 0(0), 0() > result",
    ".then": "self > 0(0), 0() > result",
    ".catch": "self > result, 0() > result",
    "Promise.race Promise.any": "0[] > result",
    ".bind": "1.. > self(*), result(*) > self(+), self() > result()",
    ".call": "1.. > self(*), self() > result",
    ".apply": "1 > self(*), self() > result",
    "setTimeout setInterval": "2.. > 0(*)",
    "setImmediate process.nextTick": "1.. > 0(*)",
    "createElement": "1 > 0(0)",
    ".Provider": "0.value > self.value",
    "useContext": "0.value > result",
    "createContext": "0 > result.value",
    "useMemo": "0() > result, 1 > nothing",
    "useEffect useLayoutEffect": "1 > nothing",
    "useState": "0 > result[0], result[1](0) > result[0]",
    "useRef": "0 > result.current",
    "ref signal": "0 > result.value",
}
_GO = {
    "string int int32 int64 uint uint16 uint32 uint64 float32 float64 bool any time.Duration strconv.Itoa": _SAME,
    "strings.TrimSpace strings.ToLower strings.ToUpper filepath.Clean slices.Clone slices.Compact maps.Clone": _SAME,
    "strconv.Atoi strconv.ParseBool strconv.ParseInt strconv.ParseFloat time.ParseDuration filepath.Abs": (
        "0 > result[0]"
    ),
    "cmp.Or min max": _ONE_OF,
    "os.Getenv os.LookupEnv": "0 @> result",
    "append": "0 > result, 1.. > result",
    "range": "0[*] > result[][1], 0[<-] > result[][0]",
    "viper.BindPFlag": "1 > nothing",
    "context.WithValue": "0 > result, 2 > result[@1]",
    ".Value/1": "self[@0] > result",
    ".Load": _ITSELF,
    ".Store": "0 > self",
    "slices.ContainsFunc slices.IndexFunc": "0[] > 1(0), 1() ~> result",
}
_RUST = {
    "Err": "0 > use",
    "Variant/1 String.from PathBuf.from Path.new Cow.Borrowed Cow.Owned Box.new Box.pin Arc.new Rc.new": _SAME,
    "Mutex.new RwLock.new RefCell.new Cell.new Arc.clone": _SAME,
    ".unwrap .expect .unwrap_or_default .ok .ok_or .ok_or_else .map_err .context .with_context .transpose": _ITSELF,
    ".clone .cloned .copied .to_owned .as_ref .as_mut .as_deref .as_deref_mut .borrow .borrow_mut .take": _ITSELF,
    ".into .try_into .to_string .as_str .to_vec .as_slice .to_path_buf .as_path .trim .to_lowercase .parse": _ITSELF,
    ".iter .iter_mut .into_iter .collect .flatten .rev .lock .read .write .load .join": _ITSELF,
    ".unwrap_or .or .chain": "self > result, 0 > result",
    ".unwrap_or_else .or_else .get_or_init": "self > result, 0() > result",
    "min max .min .max .clamp": "self > result, * > result, self > use, * > use",
    "env.var env.var_os": "0 @> result",
    "Variant vec": "0.. > result",
    ".get .get_mut .remove": "self[@0] > result",
    ".insert": "1 > self[@0]",
    ".push .push_back": _ADDS,
    "channel sync_channel unbounded_channel unbounded bounded": "result[0](0) > result[1][]",
    ".send .try_send .blocking_send": f"{_ADDS}, 0 > self(0)",
    ".store .set .push_str": "0 > self",
    ".pop .pop_front .first .last .next .recv .try_recv .blocking_recv": "self[] > result",
    ".extend": "0[] > self[]",
    ".values .into_values": "self[*] > result[]",
    ".enumerate": "self[] > result[][1]",
    ".map .and_then .filter_map .flat_map .find_map": "self[?] > 0(0), 0() > result",
    ".map_or": "self > 1(0), 0 > result, 1() > result",
    ".for_each .any .all .is_some_and": "self[?] > 0(0), 0() ~> result",
    ".filter .find .inspect": "self[?] > 0(0), self > result",
    "spawn spawn_blocking": "0() > result",
    "join join3 try_join": "0.. > result",
}
FILLERS: Final = ("setattr", "assign")
"""The functions above by which an object fills its own fields."""
_TABLES: Final = {"python": _PYTHON, "script": _SCRIPT, "go": _GO, "rust": _RUST}

_EFFECTS: Final[dict[str, Effect]] = {">": "copies", "~>": "derives", "@>": "names"}
_PLACE: Final = re.compile(r"(\d\.\.|[\w|*]+)((?:\[[^]]*]|\([^)]*\)|\{}|\.\w+)*)")
_SUFFIX: Final = re.compile(r"\[[^]]*]|\([^)]*\)|\{}|\.\w+")


class Place(NamedTuple):
    base: str
    suffixes: tuple[str, ...]


class Rule(NamedTuple):
    source: Place
    effect: Effect
    target: Place


def summary_of(family: str, spelled: str, name: str, count: int, *, is_method: bool) -> tuple[Rule, ...]:
    """`spelled` is the callee's dotted name, if it has one. A function of a module is no method."""
    table = _table(family)
    candidates = [".".join(spelled.split(".")[-2:]), *([f".{name}/{count}", f".{name}"] if is_method else [name])]
    candidates += (f"Variant/{count}", "Variant") if name[:1].isupper() else ()
    return next((table[one] for one in candidates if one in table), ())


@cache
def _table(family: str) -> dict[str, tuple[Rule, ...]]:
    lines = _TABLES.get(family, {}).items()
    return {name: tuple(map(_rule, rules.split(", "))) for names, rules in lines for name in names.split()}


def _rule(text: str) -> Rule:
    source, arrow, target = text.split()
    return Rule(_place(source), _EFFECTS[arrow], _place(target))


def _place(text: str) -> Place:
    found = _PLACE.fullmatch(text)
    assert found, f"{text!r} is no place"
    return Place(found[1], tuple(_SUFFIX.findall(found[2])))
