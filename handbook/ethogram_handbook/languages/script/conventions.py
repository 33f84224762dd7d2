"""What the libraries and frameworks of JavaScript and TypeScript mean. A new convention is an entry here."""

import re
from typing import NamedTuple

from ethogram_handbook.languages.conventions import EMITTERS, Conventions, Dispatcher, words
from ethogram_handbook.model.uses import UseKind

CONVENTIONS = Conventions(
    effects={
        "network": r"((globalThis|window|undici)\.)?fetch|node-fetch|axios(\..*)?(?<!Error)|got|ky|WebSocket"
        r"|EventSource|(https?|net|tls)\.(get|request|connect|create(Server|Connection))",
        "model": r"(openai|@anthropic-ai/\S*sdk|@google/gen(erative-)?ai|@google-cloud/vertexai|@mistralai/mistralai"
        r"|groq-sdk|cohere-ai|ollama)\b.*\.(create|parse|stream|chat\w*|complete|sendMessage\w*|(generate|embed)\w*)"
        r"|ai\.(generate|stream)(Text|Object)|@langchain/.*(Chat\w+|Model)(\(\))?\.(invoke|stream)"
        r"|@aws-sdk/client-bedrock-runtime\.(Converse|InvokeModel)\w*|@anthropic-ai/claude-\S+\.query",
        "subprocess": r"child_process\.(exec|execFile|spawn|fork)(Sync)?|execa(\.execa\w*)?|cross-spawn"
        r"|\S*node-pty\.spawn|process\.kill|Bun\.spawn\w*|Deno\.Command",
        "files": r"fs(/promises|\.promises|-extra)?\.((read|write|append|copy)File|mkdir|mkdtemp|rm|rmdir|unlink|rename"
        r"|cp|open|readdir|chmod|create(Read|Write)Stream)(Sync)?|Deno\.(read|write)\w*File|Bun\.write",
        "database": r"better-sqlite3|sqlite\.DatabaseSync|pg\.(Pool|Client)|mongoose\.connect|ioredis"
        r"|redis\.createClient",
        "exit": r"(process|Deno)\.exit",
        "input": r"readline(/promises)?\.(createInterface(\(\)\.question)?|Interface\.question)|prompts"
        r"|(inquirer|enquirer)\.prompt|(window\.)?(confirm|prompt)|@inquirer/(?!core)\S+"
        r"|@clack/prompts\.(text|confirm|\w*[sS]elect|password)",
    },
    model_calls=r"(completions|messages|responses)\.(create|parse|stream)|models\.generateContent\w*|do(Stream|Generate)",
    run_unnamed=words("toString toJSON valueOf then next"),
    everyday=words(
        """length push map forEach some every includes join split trim replace has set add delete clear size keys
        values entries then catch finally toString on off once emit write end close log error warn info debug test
        match exec name message type value data text json status id current resolve reject abort signal stop start
        next read send get find filter slice sort pop shift concat apply call bind"""
    ),
    mutators=words("push pop shift unshift splice sort reverse set add delete clear"),
    argument_mutators=words("Object.assign Object.defineProperty Object.defineProperties Reflect.set"),
    keyed_methods={
        **dict.fromkeys(("get", "has", "getItem"), UseKind.READ),
        **dict.fromkeys(("set", "delete", "setItem"), UseKind.WRITE),
    },
    environments=words("process.env Bun.env Deno.env import.meta.env"),
    exits=words("process.exit Deno.exit"),
    flag_parsers=words("opts optsWithGlobals parseSync parseArgs meow minimist"),
    collectors=words("Set Map freeze from"),
    collection_methods={
        **dict.fromkeys(words("find findLast at pop shift get"), "item"),
        **dict.fromkeys(words("filter slice sort toSorted reverse toReversed concat splice"), "same"),
        "values": "values",
        "entries": "pairs",
    },
    attributes_are_keys=True,
    dispatchers=(
        EMITTERS,
        Dispatcher("NestJS and EventEmitter2", listens_for=words("OnEvent"), sends=words("emitAsync")),
    ),
)

SEQUENCE_TYPES = re.compile(r"(?:Readonly)?(?:Array|Set)|(?:Async)?(?:Iterable|Iterator|IterableIterator|Generator)")
MAPPING_TYPES = words("Map ReadonlyMap WeakMap Record")
TRANSPARENT_TYPES = words("Promise PromiseLike Awaited Partial Required Readonly NonNullable Pick Omit Mocked")
"""They have the members of their first argument."""
COMPONENT_TYPES = re.compile(r":\s*(?:React\.)?(?:FC|FunctionComponent)<")
"""Their argument is the type of the function's first parameter."""

OVER_ITEMS = words("map flatMap forEach filter find findLast findIndex some every")
"""Methods that call a function with each item."""
FUNCTION_WRAPPERS = re.compile(
    r"(?:React\.)?(?:useCallback|memo|forwardRef)|useEffectEvent|debounce|throttle|memoize|observer|withRouter"
)
"""Calling what they give calls their first argument."""
LAZY_LOADERS = words("lazy React.lazy dynamic defineAsyncComponent")
"""They give the default export of the module that their first argument imports."""
MODULE_LOADERS = words("importActual importMock requireActual requireMock")
"""Methods of Vitest and Jest that give the module which they are given the path of."""
STORE_MAKERS = words("create createStore createWithEqualityFn defineStore")
"""Of zustand and Pinia. They make an object, which calling the store or its `getState` gives."""
OBJECT_WRAPPERS = words("defineComponent persist devtools immer subscribeWithSelector")
"""They give an object with the members of the one that they are given, or that a function they are given returns."""
MEMBER_GROUPS = words("methods computed actions getters")
"""In such an object, or in a component of Vue, the methods under these keys are the object's own."""
SELECTOR_HOOKS = re.compile(r"use[A-Z]\w*")
"""The names of stores that call a function with their state, and give its result."""


class Alias(NamedTuple):
    marker: str  # a file in the project's folder
    folder: str


FRAMEWORK_ALIASES = {
    "$lib": Alias("svelte.config.js", "src/lib"),
    "~": Alias("nuxt.config.ts", "."),
    "@": Alias("package.json", "src"),
}
"""What an import may begin with, when the `tsconfig.json` that says so is generated, or a bundler's config says it."""

PLATFORM_PACKAGES = words("react-native expo")
PLATFORM_SUFFIXES = (".ios", ".android", ".native", ".web")
"""Where one of those is a dependency, `./buzz` also means `buzz.ios.ts` and its kin."""
AUTO_IMPORT_MARKERS = ("nuxt.config.ts", "nuxt.config.js", "nuxt.config.mjs")
AUTO_IMPORTED = re.compile(r"(?:(?:app|src|shared|server)/)?(?:composables|utils|stores)/")
"""In a project with one of those files, what these folders export needs no import, or comes from `#imports`."""
FLAG_MAKERS = words("option requiredOption Option createOption")
"""Of yargs, commander and cac, all of which hand a flag over in camel case."""
FLAG_TABLES = words("options option parseArgs meow")
"""Calls that take an object with an entry for each flag, perhaps under the key `options` or `flags`."""
FLAGS_UNDER = {"cli": "flags", "command": "flags", "defineCommand": "args"}
"""Of cleye and citty: the key of the first argument that holds such an object."""

# The kinds of `Declaration` by which one file finds another
EXPORT = "script export"
STORE = "script store"  # an object that one of the `STORE_MAKERS` makes
