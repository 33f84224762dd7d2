"""What Rust's libraries and frameworks mean. A new convention is an entry here."""

import re

from ethogram_handbook.languages.conventions import Conventions, words
from ethogram_handbook.model.trees import Leaving
from ethogram_handbook.model.uses import UseKind

TRANSPARENT_TYPES = re.compile(
    r"Option|\w*Result|Box|Arc|Rc|Weak|Pin|Cow|(?:Ref|Once)?Cell|(?:Mutex|RwLock)\w*|\w+Lock|Lazy"
)
"""A pointer, a lock, an option and a result stand for what they hold."""
SEQUENCE_TYPES = re.compile(r"Vec|VecDeque|(?:Hash|BTree|Index)Set|\w*Receiver")
MAPPING_TYPES = re.compile(r"(?:Hash|BTree|Index|Dash)Map")
WRAPPING_VARIANTS = words("Some Ok")
PLAIN_TRAITS = words("Default Display Debug From Drop Send Sync Copy")
"""They add no member beyond the everyday ones."""

_SAME_VALUE = words(
    """unwrap expect unwrap_or unwrap_or_else unwrap_or_default clone cloned copied to_owned as_ref as_mut as_deref
    as_deref_mut borrow borrow_mut take ok context with_context map_err ok_or ok_or_else"""
)
UNWRAPPERS = _SAME_VALUE | words("lock read write upgrade")
"""Methods of a transparent type that give the same thing."""
DERIVED_MAKERS = words("default parse parse_from try_parse try_parse_from from_args")
"""Functions that a derive gives to a type, and that make a value of it."""
WRAPPER_METHODS = UNWRAPPERS | words("map and_then filter is_some is_none is_ok is_err get iter replace insert")
_SAME_ITEMS = UNWRAPPERS | words("iter iter_mut into_iter filter rev skip drain to_vec as_slice collect peekable")
_ONE_ITEM = words("first last first_mut last_mut get get_mut pop pop_front remove next find recv")
OVER_ITEMS = words("map filter filter_map flat_map find find_map for_each any all")
"""Methods that call a closure with each item, or with what an option holds."""
_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div", "%": "rem", "&": "bitand", "|": "bitor", "^": "bitxor"}

CONVENTIONS = Conventions(
    effects={
        "network": r"(reqwest|ureq)\b.*\.(get|post|send|execute|call|eventsource)"
        r"|(std|tokio)\.net\.(TcpStream\.connect|(TcpListener|UdpSocket)\.bind)",
        "model": r"async_openai\b.*\.create(_stream)?|ollama_rs\b.*\.(generate|send_chat_messages)\w*"
        r"|genai\b.*\.exec_chat\w*|aws_sdk_bedrockruntime\b.*\.(converse|invoke_model)\w*",
        "subprocess": r"(std|tokio)\.process\.Command\.new",
        "files": r"(std|tokio)\.fs\."
        r"(read\w*|write|copy|rename|(remove|create)_\w+|File\.(open|create)|OpenOptions\.new)",
        "database": r"rusqlite\.Connection\.open\w*|sqlx\..*\.connect",
        "exit": r"std\.process\.(exit|abort)",
        "input": r"std\.io\.stdin|(inquire|dialoguer|cliclack)\..*\.(prompt\w*|interact\w*)|rpassword\.\w+"
        r"|(rustyline|reedline)\..*\.read_?line",
    },
    model_calls=r"(chat|completions|responses)\.create(_stream)?|exec_chat\w*",
    everyday=WRAPPER_METHODS
    | _SAME_ITEMS
    | _ONE_ITEM
    | words(
        """new default from into to_string as_str len is_empty push extend contains join send fmt parse clear flush
        exists display trim split lines status text json name path kind value set load store count"""
    ),
    mutators=words(
        """push push_str push_back push_front pop pop_back pop_front insert remove swap_remove clear extend append
        extend_from_slice retain truncate resize drain take replace_with store set swap entry dedup reverse sort sort_by
        sort_by_key sort_unstable iter_mut values_mut get_mut first_mut last_mut borrow_mut get_or_insert_with
        fetch_add fetch_sub fetch_and fetch_or fetch_xor fetch_max fetch_min fetch_update compare_exchange"""
    ),
    unwrappers=words("lock try_lock write unwrap expect as_mut as_deref_mut"),
    keyed_methods={
        **dict.fromkeys(("get", "contains_key"), UseKind.READ),
        **dict.fromkeys(("get_mut", "insert", "remove"), UseKind.WRITE),
    },
    exits=words("std.process.exit process.exit std.process.abort process.abort"),
    operators={
        **_ARITHMETIC,
        **{f"{sign}=": f"{name}_assign" for sign, name in _ARITHMETIC.items()},
        **dict.fromkeys(("==", "!="), "eq"),
        **dict.fromkeys(("<", "<=", ">", ">="), "partial_cmp"),
        "[]": "index",
        "[]=": "index_mut",
    },
    collection_methods={
        **dict.fromkeys(_SAME_ITEMS, "same"),
        **dict.fromkeys(_ONE_ITEM, "item"),
        **dict.fromkeys(words("values values_mut into_values"), "values"),
        "enumerate": "pairs",
    },
    collectors=words("from Some"),
)

ENVIRONMENT_FUNCTIONS = {
    "var": UseKind.READ,
    "var_os": UseKind.READ,
    "set_var": UseKind.WRITE,
    "remove_var": UseKind.WRITE,
}
FLAG_READERS = words("get_one get_many get_flag get_count contains_id remove_one value_of values_of is_present")
"""Methods of clap's matches, whose argument is the id of a flag."""
FLAG_BUILDERS = words("new with_name")
"""Functions of clap's `Arg`, whose argument is that id."""
LEAVING_MACROS: dict[str, Leaving] = {
    "bail": "fail",
    "panic": "panic",
    "unreachable": "panic",
    "todo": "panic",
    "unimplemented": "panic",
}
CHECKING_MACROS: dict[str, Leaving] = {"ensure": "fail", "assert": "panic", "assert_eq": "panic", "assert_ne": "panic"}
"""They leave unless their first argument holds."""
PATH_ATTRIBUTES = words("default with serialize_with deserialize_with skip_serializing_if getter function custom")
"""The keys of attributes, in serde, schemars and validator, whose string is the path of a function or a module."""

# The kinds of `Declaration` by which one file finds another
TRAIT = "rust trait"
MACRO = "rust macro"  # named with its `!`
