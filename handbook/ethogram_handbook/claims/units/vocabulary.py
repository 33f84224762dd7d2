"""The words that agents' authors use for each part. The graph says what can happen, and these say what it is for."""

from functools import lru_cache

from ethogram_handbook.model.ids import place
from ethogram_handbook.model.words import parts, stem


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


PROVIDERS = _stems(
    """llm openai anthropic litellm gemini genai ollama bedrock mistral cohere groq claude gpt langchain openrouter
    deepseek vllm"""
)
MODELS = _stems("model llm lm provider client generator backend chat completion inference ai") | PROVIDERS
ASKING = _stems(
    "generate chat complete completion query ask stream invoke infer predict reply respond response request"
)
NOT_CHAT = _stems(
    """embed embedding embeddings audio speech transcription transcribe image images moderation rerank count tokenize
    batches files uploads tts"""
)
TOOLS = _stems("tool action")
WORK = _stems("function command edit update code shell bash patch skill")
"""What a model's reply asks for, where it is not called a tool."""
RUNNING = _stems("execute exec executor run call invoke dispatch eval evaluate perform")
HANDLING = _stems("handle process apply schedule act use")
DESCRIBING = _stems(
    """get is has to from format render parse convert build create make new list load register validate describe
    schema name id display print show log emit record extract find filter serialize normalize merge add remove set
    should can check count error span event init prepare delta result output with for contains"""
)
"""A function that is named with one of these prepares or reports a part, and is not that part."""
MAIN_COMMANDS = _stems("run chat main agent start exec root")
DRIVING = _stems("run loop main start step turn chat process execute agent stream invoke conversation react send")
APPROVING = _stems("approve approval confirm confirmation permission permit consent authorize authorization")
GUARDING = _stems("allow allowed block blocked deny forbid policy guard dangerous risk safe safety security")
DECIDING = _stems("check request ask need needs require should is resolve get can ensure evaluate maybe prompt wait")
PROMPTS = _stems("prompt instruction instructions preamble")
TEXTS = PROMPTS | _stems("message msg template text content")
BUILDING = _stems("get build make create format fmt render compose construct generate init initialize add assemble")
BOUNDS = _stems("max maximum limit budget cap quota exceed exceeded remaining")
COUNTED = _stems("turn step iteration iter round loop reflection cost depth")
"""What a bound on the whole loop counts."""
SPENT = _stems("call request token time second tool retry requery attempt usage error failure spend dollar usd")
REPEATING = _stems("repeat repeated stuck repetition doom")
_ASIDE = _stems(
    """replay batch bench benchmark eval evals demo debug mock fake dummy human test testing example legacy deprecated
    summary summarize summarise summarizer compact compaction compress compression condense condenser title commit
    review reviewer judge classifier embedding telemetry help doctor onboarding setup migrate retry subagent voice
    realtime experimental warm ping probe health suggest suggestion autocomplete heartbeat cron"""
)
_ASIDE_AS_NOUNS = _stems("retry eval")


@lru_cache(maxsize=1 << 16)
def words_in(name: str) -> tuple[str, ...]:
    return tuple(map(stem, parts(name)))


def is_system_prompt(name: str) -> bool:
    said = set(words_in(name))
    return (bool(said & {"system", "sys"}) and bool(said & TEXTS)) or said in ({"system"}, {"preambl"})


def own_words(node_id: str) -> tuple[str, ...]:
    """Those of a function's own name."""
    return words_in(place(node_id).name.rpartition(".")[2])


def owner_words(node_id: str) -> tuple[str, ...]:
    """Those of the class or the function that it stands in."""
    return words_in(place(node_id).name.rpartition(".")[0])


def file_words(node_id: str) -> tuple[str, ...]:
    """Those of its file and the folder of that."""
    return words_in("/".join(place(node_id).path.rpartition(".")[0].split("/")[-2:]))


@lru_cache(maxsize=1 << 16)
def is_aside(node_id: str) -> bool:
    """Whether its class or its file is named for a side job, such as replaying or summarising, or it is itself."""
    own = set(own_words(node_id)) - _ASIDE_AS_NOUNS
    if {"sub", "agent"} <= own:
        return True
    return not _ASIDE.isdisjoint((*own, *owner_words(node_id), *file_words(node_id)))
