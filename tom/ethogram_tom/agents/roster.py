"""The agents of an experiment, as they are recorded with it."""

from importlib.metadata import version

from pydantic import BaseModel, ConfigDict

from ethogram_core import EthogramError
from ethogram_core.config import Config, ModelConfig
from ethogram_core.documents import suggest
from ethogram_tom.agents import scripted
from ethogram_tom.agents.certificate import Certificate
from ethogram_tom.design.spec import LOGGED, Sampling, Spec
from ethogram_tom.extras import require
from ethogram_tom.hashing import digest


class Member(BaseModel):
    """`key` changes with anything that could change the agent's policy, and draws are filed under it.

    `player` is its key in the casts of episodes. The two differ once its token limit has changed, since the moves
    that it completed under another limit are still its own.
    """

    model_config = ConfigDict(frozen=True)

    name: str
    key: str
    identity: str
    family: str
    weights: str
    scripted: bool = False
    certificate: Certificate | None = None
    overridden: bool = False
    player: str = ""
    sampling: Sampling = Sampling()
    setup: str = ""  # a hash of what was served and how it was sampled, without the address or the token limit
    logged: bool = False  # it is never called: its one draw at each snapshot is the action in a transcript
    borrowed: bool = False  # it is never called: its draws came in a bundle

    def model_post_init(self, _: object) -> None:
        object.__setattr__(self, "player", self.player or self.key)

    @property
    def is_called(self) -> bool:
        return not (self.scripted or self.logged or self.borrowed)

    @property
    def served_by(self) -> str:
        return self.certificate.served_by if self.certificate else ""


Roster = dict[str, Member]


def settings_key(model: ModelConfig, sampling: Sampling) -> str:
    """What a certificate holds for. Draws are filed under it only if the server does not say what it serves."""
    enforced = model.structured_output and sampling.constrained
    settings = sampling.model_dump(exclude_defaults=True)
    return digest(model.provider, model.endpoint, model.model, model.extra_body, enforced, settings)


def build_roster(spec: Spec, config: Config, borrowed: Roster | None = None) -> Roster:
    roster: Roster = {}
    for name in spec.models:
        if borrowed and name in borrowed:
            roster[name] = borrowed[name].model_copy(update={"borrowed": True})
            continue
        field = "targets" if name in spec.targets else "predictors"
        try:
            member = member_named(name, spec.sampling_of(name), config)
        except EthogramError as error:
            raise EthogramError(f"{field}: {error}") from error
        if twin := next((other for other in roster.values() if other.key == member.key), None):
            raise EthogramError(f"{field}: `{name}` and `{twin.name}` are one model with one set-up. List only one.")
        roster[name] = member
    return roster


def member_named(name: str, sampling: Sampling, config: Config) -> Member:
    if name.startswith(LOGGED):
        identity = name.removeprefix(LOGGED)
        family = ModelConfig(provider="openai", model=identity or name).family
        return Member(name=name, key=digest(name), identity=identity, family=family, weights="unknown", logged=True)
    if name.startswith(scripted.CONCORDIA) and not scripted.backend(name).startswith(scripted.CONCORDIA):
        require("concordia")
        inner = member_named(scripted.backend(name), sampling, config)
        key = digest(inner.key, "concordia", version("gdm-concordia"))
        return inner.model_copy(
            update={"name": name, "key": key, "player": key, "identity": scripted.CONCORDIA + inner.identity}
        )
    if name.startswith(scripted.PREFIX):
        known = [*scripted.SCRIPTED_TARGETS, *scripted.PLANTED]
        if name not in known:
            raise EthogramError(f"No scripted agent is named `{name}`. {suggest(name, known)}")
        family = scripted.SCRIPTED_TARGETS.get(name, name.replace(":", "-"))
        key = digest(name, scripted.VERSION)
        return Member(
            name=name, key=key, identity=name, family=family, weights="none", scripted=True, sampling=sampling
        )
    if name not in config.models and scripted.PREFIX + name in (*scripted.SCRIPTED_TARGETS, *scripted.PLANTED):
        raise EthogramError(f"No model is named `{name}`. For the scripted agent, write `{scripted.PREFIX}{name}`.")
    model = config.model(name)
    key = settings_key(model, sampling)
    return Member(
        name=name, key=key, identity=model.model, family=model.family, weights=model.weights, sampling=sampling
    )
