"""What Python's libraries and frameworks mean. A new convention is an entry here."""

import io
import logging
import pathlib
import re
import threading
from typing import Final

from ethogram_handbook.languages.conventions import (
    EMITTERS,
    Conventions,
    Dispatcher,
    Forwarder,
    Injector,
    Orm,
    SettingsClass,
    SettingsModule,
    words,
)
from ethogram_handbook.model.uses import UseKind

PROTOCOL: Final = "protocol"
"""Declares a method of the Protocol in `detail`."""
PROVIDER: Final = "provider"
"""Declares a function that is asked for by a parameter's name."""

_EVERYDAY_TYPES = (str, bytes, list, dict, set, io.StringIO, pathlib.PurePath, re.Match, re.Pattern, threading.Thread)
_ARITHMETIC = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "@": "matmul",
    "&": "and",
    "|": "or",
    "^": "xor",
    "<<": "lshift",
    ">>": "rshift",
}

CONVENTIONS = Conventions(
    effects={
        "network": r"(requests|httpx2?|aiohttp|urllib3)\b.*\.(get|post|put|patch|delete|head|request|send|stream)"
        r"|urllib\.request\.url(open|retrieve)|socket\.(socket|create_connection)|smtplib\..*(SMTP\w*|send\w+)"
        r"|imaplib\..*(IMAP4\w*|fetch|search)|http\.client\.HTTP\w+|(ftplib|poplib)\.\w+|websockets?\..*connect\w*"
        r"|(boto3|grpc|paramiko)\..*\(\)\.\w+|webbrowser\.open\w*",
        "model": r"(litellm|openai|anthropic|ollama|google\.(genai|generativeai)|vertexai|mistralai|cohere|groq"
        r"|together|huggingface_hub|llama_cpp|any_llm)\b.*\.(a?completion|a?responses|create|parse|(stream|chat|complete)(_async)?"
        r"|generate\w*|\w*chat_completion)|langchain\w*\..*([Cc]hat|llms).*\.a?(invoke|stream|generate|predict)",
        "subprocess": r"subprocess\.(run|call|check_call|check_output|Popen|getoutput)|os\.(system|popen|exec\w+|kill)"
        r"|asyncio\.create_subprocess_\w+|pexpect\.spawn|multiprocessing\.(Process|Pool)",
        "files": r"open|(io|codecs|gzip|aiofiles)\.open|shutil\.(copy\w*|move|rmtree)|tempfile\.(mk\w+|\w*Temporary\w+)"
        r"|os\.(remove|unlink|rename|replace|makedirs|mkdir|rmdir|chmod)"
        r"|(.*\.)?(write_text|write_bytes|read_text|read_bytes|unlink|mkdir|touch)",
        "database": r"(sqlite3|aiosqlite|psycopg2?|asyncpg|pymysql)\.connect|sqlalchemy\.create_engine|redis\.\w*Redis",
        "exit": r"sys\.exit|os\._exit|exit|quit",
        "input": r"input|getpass\.getpass|(click|typer)\.(confirm|prompt)|rich\..*\.(ask|input)"
        r"|prompt_toolkit\..*prompt(_async)?|(questionary|inquirer|InquirerPy)\..*(ask\w*|prompt|execute)",
    },
    model_calls=r"(completions|messages|responses)\.(with_\w+_response\.)?(create|parse|stream)|litellm\.a?completion"
    r"|chat\.(complete|stream)(_async)?|generate_content\w*|converse(_stream)?|invoke_model\w*",
    everyday=frozenset(name for kind in _EVERYDAY_TYPES for name in dir(kind))
    | frozenset(name.lower() for name in logging.getLevelNamesMapping())
    | words(
        """exists open resolve unlink mkdir read_text write_text is_file is_dir wait cancel execute commit cursor send
        put json done result set acquire release connect exception log"""
    ),
    mutators=words(
        """append extend insert add update pop popitem remove discard clear setdefault sort appendleft popleft put
        put_nowait reverse extendleft rotate move_to_end difference_update intersection_update"""
    ),
    argument_mutators=words(
        """heapq.heappush heapq.heappop heapq.heapify heapq.heapreplace heapq.heappushpop heappush heappop heapify
        bisect.insort bisect.insort_left bisect.insort_right insort random.shuffle"""
    ),
    keyed_methods={"get": UseKind.READ, **dict.fromkeys(("pop", "setdefault", "set"), UseKind.WRITE)},
    environments=words("environ"),
    exits=words("sys.exit os._exit os.abort exit quit"),
    collectors=words("list tuple set frozenset dict sorted OrderedDict MappingProxyType"),
    collection_methods={
        **dict.fromkeys(words("get pop setdefault popleft"), "item"),
        "values": "values",
        "items": "pairs",
    },
    capitals_mark_members=True,
    operators={
        **{sign: f"__{name}__" for sign, name in _ARITHMETIC.items()},
        **{f"{sign}=": f"__i{name}__" for sign, name in _ARITHMETIC.items()},
        **{f"reflected {sign}": f"__r{name}__" for sign, name in _ARITHMETIC.items()},
        **dict.fromkeys(("in", "not in"), "__contains__"),
        "==": "__eq__",
        "!=": "__ne__",
        "<": "__lt__",
        "<=": "__le__",
        ">": "__gt__",
        ">=": "__ge__",
        "[]": "__getitem__",
        "[]=": "__setitem__",
        "unary -": "__neg__",
        "unary ~": "__invert__",
        "len": "__len__",
    },
    built_ins=words("str bytes int float bool list dict set frozenset tuple len range repr sorted isinstance"),
    flag_parsers=words("parse_args parse_known_args parse_intermixed_args docopt"),
    flag_makers=words("add_argument add_option addoption option Option"),
    renderers=words(
        """format render render_async render_template render_template_string render_to_string render_prompt substitute
        safe_substitute format_prompt format_messages format_html populate_template"""
    ),
    forwarders=(
        Forwarder("Celery", words("task shared_task"), words("delay apply_async apply s si signature map starmap")),
        Forwarder("Dramatiq", words("actor"), words("send send_with_options")),
        Forwarder("RQ, Django's tasks and Huey", words("job task"), words("delay enqueue aenqueue schedule")),
        Forwarder("Prefect", words("task"), words("submit map")),
    ),
    dispatchers=(
        EMITTERS,
        Dispatcher(
            "Django's signals and blinker",
            listens_on=words("connect connect_via"),
            sends_on=words("send send_robust asend asend_robust send_async"),
            listens_for=words("receiver"),
        ),
        Dispatcher("Qt", listens_on=words("connect"), sends_on=words("emit")),
        Dispatcher("Celery's named tasks", listens_for=words("task shared_task"), sends=words("send_task")),
    ),
    orms=(
        Orm(
            "Django",
            bases=words("Model AbstractUser AbstractBaseUser"),
            managers=words("objects _default_manager"),
            fetchers=words("get_object_or_404"),
            reading=words("filter exclude get aget Q When"),
            writing=words("update aupdate"),
            creating=words("create acreate get_or_create update_or_create aget_or_create aupdate_or_create"),
            naming=words("order_by values values_list only defer select_related prefetch_related latest earliest"),
            expressions=words("F Count Sum Avg Min Max OuterRef"),
            giving_one=words("get aget create acreate first afirst last alast latest earliest"),
            giving_rows=words(
                """all filter exclude order_by distinct annotate only defer select_related prefetch_related using none
                select_for_update reverse"""
            ),
            separator="__",
        ),
        Orm(
            "SQLAlchemy",
            bases=words("DeclarativeBase SQLModel"),
            markers=words("__tablename__ __table__"),
            managers=words("query"),
            starters=words("select update insert delete query"),
            fetchers=words("get get_one"),
            reading=words("filter_by"),
            writing=words("values update"),
            giving_one=words("first one one_or_none scalar get first_or_404 get_or_404"),
            giving_rows=words("where filter filter_by order_by limit offset join options values all"),
        ),
    ),
    injectors=(
        Injector("pytest", words("fixture"), "test", "conftest.py", words("usefixtures"), fillers=words("parametrize")),
    ),
    settings_classes=(
        SettingsClass(
            "pydantic-settings",
            bases=words("BaseSettings"),
            prefix_option="env_prefix",
            alias_options=("validation_alias", "alias", "env"),
        ),
    ),
    settings_modules=(SettingsModule("Django", "django.conf.settings", "settings"),),
)

STAND_INS = {"__ne__": "__eq__", **{f"__i{name}__": f"__{name}__" for name in _ARITHMETIC.values()}}
"""The method that an operator calls when a class lacks its own."""
ENVIRONMENT_FUNCTIONS = {"getenv": UseKind.READ, "putenv": UseKind.WRITE, "unsetenv": UseKind.WRITE}
PLAIN_BASES = words("object ABC Generic Protocol BaseModel TypedDict NamedTuple Struct Exception")
"""No framework fills the fields of a class that has only these as its bases."""
CONSTRUCTOR_MAKERS = words("dataclass define frozen mutable attrs s")
"""Decorators that give a class an `__init__` of its own, which calls no other."""
ENUM_BASES = words("Enum StrEnum IntEnum Flag IntFlag TextChoices IntegerChoices")
