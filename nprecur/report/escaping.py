"""Keeping text as text in each output format."""

import re

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: "{" + character + "}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
    }
)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*(e[+-]?\d+)?%?|inf)")


def one_line(text: str) -> str:
    """Replace line breaks and other unprintable characters with spaces."""
    return "".join(character if character.isprintable() else " " for character in text)


def for_latex(text: str) -> str:
    """Escape LaTeX's special characters and break its dash ligatures."""
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX))


def for_spreadsheet(text: str) -> str:
    """Mark a CSV cell as text if a spreadsheet would run it as a formula."""
    risky = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return "'" + text if risky else text


def for_plot(text: str) -> str:
    """Keep matplotlib from reading a label as mathematics."""
    return one_line(text).replace("$", r"\$")
