"""Config files, templates, prose, and code that no parser here reads."""

from ethogram_handbook.languages.language import Language

_UNPARSED = """scala groovy m mm vb fs pl pm r jl lua zsh fish
    ps1 bat cmd pyx proto graphql ex exs erl hs ml clj dart zig nim sol tf"""
_TEMPLATES = "j2 jinja jinja2 njk liquid tmpl tpl gotmpl prompt prompty hbs handlebars mustache html"

SOURCE = Language("source", "text.outline:extract_source", extensions=tuple(_UNPARSED.split()))
PLAIN = Language("plain", "text.outline:extract_plain", is_code=False)
"""Any text file that nothing else claims."""


def _config(name: str, extensions: tuple[str, ...], file_names: tuple[str, ...] = ()) -> Language:
    """A dotted path in a config file, such as an entry point, is looked up as Python would import it."""
    extractor, resolver = f"text.config:extract_{name}", "python.resolver:PythonResolver"
    return Language(name, extractor, extensions, file_names, resolver=resolver, is_code=False)


LANGUAGES = [
    SOURCE,
    PLAIN,
    _config("yaml", ("yaml", "yml")),
    _config("json", ("json", "jsonc")),
    _config("toml", ("toml",)),
    _config("ini", ("ini", "cfg"), (".env.example", ".env.sample")),
    Language("template", "text.outline:extract_template", extensions=tuple(_TEMPLATES.split()), is_code=False),
    Language("recipe", "text.outline:extract_template", file_names=("dockerfile", "makefile"), is_code=False),
    Language("prose", "text.outline:extract_prose", extensions=("md", "rst", "txt"), is_code=False, is_prose=True),
]
