"""The user's config file: the only source of endpoints, key names, prices and the ceiling on spending."""

import ipaddress
import os
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, JsonValue, field_validator, model_validator

from ethogram_core.documents import Section, read_document, suggest, validated
from ethogram_core.errors import EthogramError
from ethogram_core.folders import user_folder

AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)

CUSTOM_HEADERS = "ANTHROPIC_CUSTOM_HEADERS"
_HOSTED = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
_FAMILIES = ("claude", "gpt", "gemini", "gemma", "llama", "qwen", "mistral", "deepseek", "grok", "smollm", "kimi")
# Overriding these would make the stored prompt, or the worst-case price of a call, untrue.
_OWN_FIELDS = {"model", "messages", "system", "max_tokens", "max_completion_tokens", "temperature", "n", "stream"}


class Price(Section):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


class ModelConfig(Section):
    """One `[models.NAME]` table."""

    provider: Annotated[Literal["anthropic", "openai"], AnyCase]
    model: str = Field(min_length=1)
    base_url: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,63}$")
    family: Annotated[str, AnyCase] = ""
    weights: Annotated[Literal["open", "closed", "unknown"], AnyCase] = "unknown"
    price: Price | None = None
    premiums: dict[str, Annotated[float, Field(ge=1)]] = Field(default_factory=dict)
    concurrency: int = Field(default=8, ge=1, le=1024)
    retries: int = Field(default=6, ge=0, le=100)
    timeout_seconds: float = Field(default=600, gt=0)
    structured_output: bool = True
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _no_key(cls, given: Any) -> Any:
        if isinstance(given, dict) and any(str(key).lower() in ("api_key", "key", "token") for key in given):
            raise ValueError("keys do not belong in this file. Set an environment variable, named by `api_key_env`")
        return given

    @model_validator(mode="after")
    def _with_family(self) -> "ModelConfig":
        if not self.family:
            name = self.model.lower().rpartition("/")[2]
            found = [(name.find(family), family) for family in _FAMILIES if family in name]
            object.__setattr__(self, "family", min(found)[1] if found else name)
        return self

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is not None and not _is_plain(url):
            raise ValueError("must be an http:// or https:// address with no password or query in it")
        return url

    @field_validator("extra_body")
    @classmethod
    def _only_extras(cls, body: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := sorted(_OWN_FIELDS & body.keys()):
            raise ValueError(f"Ethogram sets {', '.join(taken)} itself. Remove it here")
        return body

    @property
    def endpoint(self) -> str:
        url = self.base_url or self._usual_endpoint
        if not _is_plain(url):
            raise EthogramError(
                f"Set {self._endpoint_variable} to an http:// or https:// address with no password or query in it."
            )
        return url.rstrip("/")

    @property
    def _endpoint_variable(self) -> str:
        return f"{self.provider.upper()}_BASE_URL"

    @property
    def _usual_endpoint(self) -> str:
        return os.environ.get(self._endpoint_variable, "").strip() or _HOSTED[self.provider]

    @property
    def is_at_usual_endpoint(self) -> bool:
        """Whether this is the endpoint that the environment's settings for the vendor, such as headers, are for."""
        return self.endpoint == self._usual_endpoint.rstrip("/")

    @property
    def variables(self) -> list[str]:
        """The environment variables that decide where its calls go, and what they carry. They travel together."""
        names = [self.key_variable] if self.key_variable else []
        if self.provider == "anthropic":
            return [*names, self._endpoint_variable, CUSTOM_HEADERS]
        return names if self.base_url else [*names, self._endpoint_variable]

    @property
    def key_variable(self) -> str | None:
        """The vendor's usual key goes only to the vendor's usual endpoint, never to a `base_url`."""
        if self.api_key_env is None and self.base_url is None:
            return f"{self.provider.upper()}_API_KEY"
        return self.api_key_env

    @property
    def shown_key_variable(self) -> str:
        """For messages. A key that was pasted in place of a variable's name must not be repeated back."""
        variable = self.key_variable or ""
        return variable if variable.isupper() else "that `api_key_env` names"

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.endpoint).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"


class Config(Section):
    max_spend_usd: float = Field(default=0, ge=0)
    models: dict[str, ModelConfig] = Field(default_factory=dict)
    environment_files: tuple[str, ...] = ()  # the Python files that a lab spec may run

    def model(self, name: str) -> ModelConfig:
        if name not in self.models:
            raise EthogramError(
                f"No model is named `{name[:100]}`. {suggest(name, list(self.models))} "
                f"Models are added as [models.NAME] tables in {config_path()}."
            )
        return self.models[name]

    def cap(self, requested: float | None) -> float:
        """The cap for one run: what was asked for, which may not exceed `max_spend_usd`, or else that ceiling."""
        if requested is None:
            return self.max_spend_usd
        if not requested >= 0:
            raise EthogramError("A spending cap is a number of US dollars, zero or more.")
        if requested > self.max_spend_usd:
            raise EthogramError(
                f"A cap of ${requested:g} is above the ceiling of ${self.max_spend_usd:g}. Ask for less, "
                f"or have the user raise max_spend_usd in {config_path()}."
            )
        return requested


def config_path() -> Path:
    return user_folder("config") / "config.toml"


def load_config() -> Config:
    """The user's config. With no file there are no models, and nothing can be spent."""
    path = config_path()
    return validated(Config, read_document(path), str(path)) if path.exists() else Config()


def _is_plain(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return reachable and "@" not in parts.netloc and not parts.query
