"""What a failed call means: whether to try again, whether it may have been billed, and what the user can do."""

import json
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx2

from ethogram_core.providers.messages import AttemptFailed

_PROXY_ADVICE = "Check the address, user and password in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY."
_CERTIFICATE_ADVICE = "If your network has its own certificate authority, set SSL_CERT_FILE to its PEM file."
_NO_CREDIT = {"insufficient_quota", "billing_hard_limit_reached", "billing_error"}
_SPEND_LIMIT = "enforced_spend_limit_reached"
_FILTERED = {"content_filter", "content_policy_violation", "invalid_prompt"}
_FILTERED_BY_ANTHROPIC = "blocked by content filtering policy"  # it gives no code
_GATEWAY_TIMEOUTS = (504, 524)  # the model behind the gateway may have finished, and billed


def refusal(status: int, headers: Mapping[str, str], text: str) -> AttemptFailed:
    """The failure that an error status stands for."""
    codes = _error_codes(text)
    failure = AttemptFailed(
        text,
        status=status,
        retry_after=_seconds_asked(headers),
        maybe_billed=status in _GATEWAY_TIMEOUTS,
        lasting=headers.get("x-should-retry") == "false",
    )
    if codes & _NO_CREDIT:  # this and the next come as a 429, and no wait cures them
        failure.lasting, failure.advice = True, "The account has no credit left. Add some, or raise its limit."
    elif _SPEND_LIMIT in text:
        failure.lasting = True
        failure.advice = "The account has reached its spend limit. Raise that with the provider, or wait for its reset."
    elif status == 400 and (codes & _FILTERED or _FILTERED_BY_ANTHROPIC in text):
        failure.is_filtered = True
    elif status == 407:
        failure.advice = _PROXY_ADVICE
    elif 300 <= status < 400:
        failure.advice = "Redirects are not followed. Set `base_url` to the final address."
    return failure


def no_answer(error: BaseException) -> AttemptFailed:
    """Only a failure before the request left shows that nothing was billed."""
    causes = list(_causes(error))
    cause = next((cause for cause in causes if isinstance(cause, httpx2.RequestError)), error)
    detail = f"{type(cause).__name__}: {cause}".rstrip(":. ")
    if isinstance(cause, httpx2.ProxyError):
        return AttemptFailed(detail, lasting=not str(cause).startswith(("5", "429")), advice=_PROXY_ADVICE)
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        return AttemptFailed(detail, lasting=True, advice=_CERTIFICATE_ADVICE)
    return AttemptFailed(detail, maybe_billed=not isinstance(cause, httpx2.ConnectError))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _error_codes(text: str) -> set[str]:
    with suppress(ValueError, LookupError, AttributeError, TypeError):
        error = json.loads(text)["error"]
        return {str(error.get("code")), str(error.get("type"))}
    return set()


def _seconds_asked(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
