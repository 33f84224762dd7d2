"""Calls to language models: Anthropic's API and any OpenAI-compatible one, under one spending cap.

config = load_config()
budget = Budget(config.cap(5.0))
async with Model("sonnet", config.model("sonnet"), budget) as model:
    plan = await model.parse(Request([Message("user", "...")], system="..."), Plan)
"""

from ethogram_core.providers import arrival
from ethogram_core.providers.budget import Budget, CapReached
from ethogram_core.providers.messages import (
    Message,
    ProviderError,
    Reply,
    Request,
    Tool,
    ToolCall,
    UnusableReply,
    Usage,
    arguments_of,
)
from ethogram_core.providers.model import Model
from ethogram_core.providers.prices import BATCH_SHARE, cost_of, estimate_tokens, price_of, worst_case

__all__ = [
    "BATCH_SHARE",
    "Budget",
    "CapReached",
    "Message",
    "Model",
    "ProviderError",
    "Reply",
    "Request",
    "Tool",
    "ToolCall",
    "UnusableReply",
    "Usage",
    "arguments_of",
    "arrival",
    "cost_of",
    "estimate_tokens",
    "price_of",
    "worst_case",
]
