"""TypeScript and JavaScript."""

from functools import partial

from ethogram_handbook.languages.language import Language

_script = partial(
    Language, family="script", resolver="script.resolver:ScriptResolver", checker="script.checks:ScriptChecks"
)
_TSX = "tree_sitter_typescript:language_tsx"

LANGUAGES = [
    _script(
        "typescript",
        "script.extractor:extract_typescript",
        extensions=("ts", "mts", "cts"),
        interpreters=("deno", "bun", "tsx"),
        grammar="tree_sitter_typescript:language_typescript",
    ),
    _script("tsx", "script.extractor:extract_tsx", extensions=("tsx",), grammar=_TSX),
    _script(
        "javascript",
        "script.extractor:extract_javascript",
        extensions=("js", "jsx", "mjs", "cjs"),
        interpreters=("node", "nodejs"),
        grammar=_TSX,
    ),
    _script("vue", "script.components:extract_vue", extensions=("vue",)),
    _script("svelte", "script.components:extract_svelte", extensions=("svelte",)),
    _script("astro", "script.components:extract_astro", extensions=("astro",)),
    _script("mdx", "script.components:extract_mdx", ("mdx",), checker="checks:Checks", is_code=False, is_prose=True),
]
