"""The grammar by which a claim's text is read. These words tell what a sentence asserts, never what code is for."""

from typing import Final


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NUMBERS: Final = {
    word: value
    for value, word in enumerate("zero one two three four five six seven eight nine ten eleven twelve".split())  # noqa: SIM905
} | {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
MULTIPLIERS: Final = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 1_000_000}
TRUTHS: Final = {"true": True, "false": False, "none": None, "null": None, "nil": None, "undefined": None}
SWITCHES: Final = {"on": True, "enabled": True, "off": False, "disabled": False}

ARTICLES: Final = _words("a an the its their this that")
PRONOUNS: Final = _words("it they one any are")
JOINERS: Final = _words(", and or nor")
COPULAS: Final = _words(
    """is are be was of to at as set sets defaults default by both all now equals equal has value which ( = : , and on
    parameter argument option field constant setting flag header key attribute property variable currently fixed
    falls back only just"""
)
"""All that may stand between a name and a value that is plainly said of it."""
EQUATING: Final = _words("is are be to as named called = becomes equals")
VALUE_LEADS: Final = EQUATING | _words("of into uses use using in at ( with")
CHOOSING: Final = _words("with setting passing giving")
DEFAULTING: Final = _words("default defaults defaulting defaulted fallback")

RAISING: Final = _words("raise raises raised raising throw throws thrown throwing reraises re-raises panics")
RETURNING: Final = _words("return returns returned returning yield yields yielding")
CATCHING: Final = _words("catch catches caught catching swallows swallowed suppresses suppressed")
LEAVING: Final = (RAISING | RETURNING) | _words(
    """refuse refuses refused reject rejects rejected abort aborts aborted stop stops stopped exit exits end ends fail
    fails cancel cancels cancelled canceled skip skips skipped bails"""
)
WITHHOLDING: Final = LEAVING - RAISING - RETURNING | _words(
    "drop drops dropped omit omits omitted ignore ignores ignored bypass bypasses bypassed left leaves blocked denied"
)
"""Verbs that say that something does not happen."""
HOLDING: Final = _words(
    "include includes included including contain contains contained among list lists listed holds in one also accepts"
)

FAILURES: Final = _words("fail fails failed failing failure error errors cannot can't couldn't unable raises throws")
EMPTIES: Final = {"list": "[]", "array": "[]", "dict": "{}", "dictionary": "{}", "object": "{}", "string": '""'}
SWITCHING: Final = _words("is are switched turned stays stay")
NOT_AFTER_ONCE: Final = _words("per for a in and more ,")
RECEIVING: Final = _words("get gets receive receives answered becomes become into")
REPEATS: Final = _words("times attempts retries tries")
TOTALS: Final = _words("total altogether overall sum together combined")
EXAMPLES: Final = _words("e.g such like example say about roughly around approximately")

CONDITIONS: Final = _words("if when whenever once unless until while without provided whose except where")
OPPOSITE_CONDITIONS: Final = _words("unless except")
AFTER_ONLY: Final = _words("on for in with under after")
NEGATIONS: Final = _words("no not never nothing neither nor none cannot non without")
ABSENCES: Final = _words(
    """empty missing absent unset unknown omitted blank lack lacks lacking false off null nil undefined disabled disable
    fail fails failed failing differ differs different other outside skip zero"""
)
PRESENCES: Final = _words(
    """set sets given gives provided provides present passed passes supplied supplies specified exists exist has have
    true found known configured on enabled defined available requested succeeds there with is"""
)
CONTAINING: Final = HOLDING | _words("on has have known unknown found present missing absent outside already")
EQUALLING: Final = _words("match matches matching equal equals same differ differs different is")
ABOVE: Final = _words(
    """more over above exceed exceeds exceeded exceeding greater larger longer bigger higher later newer after beyond
    past least reach reaches reached hit hits full already"""
)
BELOW: Final = _words("less fewer under below smaller shorter lower earlier before within most")
INCLUSIVE: Final = _words("least most reach reaches reached hit hits full already within")
COMPARING: Final = (ABOVE | BELOW) - _words(
    "after before later earlier within already full reach reaches reached hit hits"
)
CEILINGS: Final = _words("most up")
SCALING: Final = _words("half third quarter quarters double twice triple minus negative plus")
EXHAUSTIVE: Final = _words("only just exactly solely precisely")
OF_A_CONDITION: Final = NEGATIONS | ABSENCES | PRESENCES | CONTAINING | EQUALLING | ABOVE | BELOW
SWEEPING: Final = _words("only always otherwise else instead rather regardless unconditionally depending even")
ABSOLUTE: Final = _words("always never regardless unconditionally")

EARLIER: Final = _words("before prior ahead precedes")
LATER: Final = _words("after")
NEXT: Final = _words("then afterwards afterward followed subsequently finally next later")
RANKING: Final = _words("first last precedence priority prefers preferred wins overrides order beforehand")
