"""Which files are never read, and where the secrets are in the others."""

import re

from ethogram_core.secrets import Secret, find_secrets

_SAMPLES = frozenset({"example", "examples", "sample", "template", "tmpl", "tpl", "dist"})
_SECRET_NAMES = frozenset(
    {".netrc", "_netrc", ".pgpass", ".git-credentials", ".htpasswd", ".dev.vars", ".flaskenv", ".vault_pass"}
    | {"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
)
_SECRET_ENDINGS = (".env", ".pem", ".key", ".ppk", ".p8", ".p12", ".pfx", ".jks", ".tfstate", ".tfstate.backup")

_CODE = (
    r"\.(?:pyi?|ipynb|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|cs|[ch](?:pp|xx)?|cc|swift|rb|php|lua|dart|html?)$"
)


def is_secret_file(path: str) -> bool:
    """Whether this file is never listed or read: `.env*`, sample files aside, private keys and stored logins."""
    lowered = path.lower()
    name = lowered.rpartition("/")[2]
    if not (
        lowered.startswith(".env") or "/.env" in lowered or name in _SECRET_NAMES or name.endswith(_SECRET_ENDINGS)
    ):
        return False
    return _SAMPLES.isdisjoint(re.split(r"[._-]", name))


def has_code_syntax(path: str) -> bool:
    """Whether a value has to be in quotes there, unlike in config files, shell scripts and prose."""
    return re.search(_CODE, path.lower()) is not None


def secrets_in(path: str, text: str) -> list[Secret]:
    return find_secrets(text, is_code=has_code_syntax(path))
