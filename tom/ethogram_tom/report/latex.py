"""Users' text in LaTeX: it prints as typed, and no character stops pdflatex."""

import re
import unicodedata

_PLAIN = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | dict.fromkeys(map(chr, [*range(32), *range(127, 160)]), " ")
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        '"': r"\textquotedbl{}",
        "`": r"\textasciigrave{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)
_LIGATURE = re.compile(r"([-,])(?=\1)")  # two hyphens would print as a dash, and two commas as a quotation mark
_QUOTE = re.compile(r"(?<![^\W_])'|'(?=')")  # an apostrophe after a letter keeps its usual shape
_LONG_WORD = re.compile(r"\S{24}(?=\S{6})")
_BREAK = "\ue000"

_SYMBOLS = {
    "≥": "geq",
    "≤": "leq",
    "≠": "neq",
    "≈": "approx",
    "≡": "equiv",
    "∞": "infty",
    "∈": "in",
    "∑": "sum",
    "√": "surd",
    "∂": "partial",
    "∇": "nabla",
    "→": "rightarrow",
    "⇒": "Rightarrow",
    "↔": "leftrightarrow",
    "✓": "checkmark",
    "★": "bigstar",
    "\N{MINUS SIGN}": "mathord-",
}
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")
# TeX has no command for a Greek letter that looks like a Latin one.
_GREEK_AS_LATIN = {
    "Alpha": "A",
    "Beta": "B",
    "Epsilon": "E",
    "Zeta": "Z",
    "Eta": "H",
    "Iota": "I",
    "Kappa": "K",
    "Mu": "M",
    "Nu": "N",
    "Omicron": "O",
    "Rho": "P",
    "Tau": "T",
    "Chi": "X",
    "omicron": "o",
}


def escape(value: object) -> str:
    text = _LONG_WORD.sub(rf"\g<0>{_BREAK}", unicodedata.normalize("NFC", str(value))).translate(_PLAIN)
    text = _QUOTE.sub(r"\\textquotesingle{}", _LIGATURE.sub(r"\1\\kern0pt{}", text))
    return text.replace(_BREAK, r"\allowbreak{}")


def declarations(document: str) -> str:
    """What pdflatex is to print for each character beyond ASCII that it does not know."""
    beyond = sorted({character for character in document if not character.isascii()})
    return "".join(f"\\fallback{{{ord(each):04X}}}{{{each}}}{{{_stand_in(each)}}}\n" for each in beyond)


def _stand_in(character: str) -> str:
    if character in _SYMBOLS:
        return f"\\ensuremath{{\\{_SYMBOLS[character]}}}"
    if "\u0391" <= character <= "\u03c9" and (greek := _GREEK.fullmatch(unicodedata.name(character, ""))):
        name = greek[2].replace("LAMDA", "LAMBDA")
        name = name.lower() if greek[1] == "SMALL" else name.capitalize()
        return _GREEK_AS_LATIN.get(name) or f"\\ensuremath{{\\{name}}}"
    return " " if character.isspace() else f"{{\\scriptsize[U+{ord(character):04X}]}}"
