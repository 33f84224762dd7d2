"""What a run needs before it may begin: its frameworks, and a cap on its spending."""

from ethogram_core import Config, EthogramError, config_path
from ethogram_core.providers import price_of
from ethogram_tom.agents.roster import Roster
from ethogram_tom.agents.scripted import backend
from ethogram_tom.design.spec import Spec
from ethogram_tom.extras import require


def called(roster: Roster) -> list[str]:
    return [backend(name) for name, member in roster.items() if member.is_called]


def check_means(spec: Spec, roster: Roster, config: Config) -> None:
    if spec.executor == "ray":
        require("ray")
    if spec.batch and not any(config.model(name).provider == "anthropic" for name in called(roster)):
        raise EthogramError(
            "batch: only models with the `anthropic` provider can be batched. Add one, or drop `batch`."
        )


def cap_for(config: Config, models: list[str], requested: float | None) -> float:
    paid = [name for name in models if any(price_of(config.model(name)).model_dump().values())]
    cap = config.cap(requested) if paid else 0.0
    if paid and not cap:
        raise EthogramError(
            f"`{paid[0]}` costs money, so it needs a cap above zero. The user sets max_spend_usd in {config_path()}."
        )
    return cap
