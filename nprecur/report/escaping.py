"""Keeping text as text in each output format."""

import re
import unicodedata

_GREEK = {  # the letters that LaTeX has names for
    "small": "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho "
    "sigma tau upsilon phi chi psi omega",
    "capital": "gamma delta theta lambda xi pi sigma upsilon phi psi omega",
}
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
    | {
        unicodedata.lookup(
            f"greek {case} letter {name.replace('lambda', 'lamda')}"
        ): rf"\ensuremath{{\{name if case == 'small' else name.title()}}}"
        for case, names in _GREEK.items()
        for name in names.split()
    }
)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*(e[+-]?\d+)?%?|inf)")


def one_line(text: str) -> str:
    """Replace line breaks and other unprintable characters with spaces."""
    return "".join(character if character.isprintable() else " " for character in text)


def for_latex(text: str) -> str:
    """Escape LaTeX's special characters, break its dash ligatures and give numbers a minus."""
    if text.startswith("-") and _NUMBER.fullmatch(text.rstrip("* ")):
        return r"\ensuremath{-}" + for_latex(text[1:])
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX))


def for_spreadsheet(text: str) -> str:
    """Mark a CSV cell as text if a spreadsheet would run it as a formula."""
    risky = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return "'" + text if risky else text


def for_plot(text: str) -> str:
    """Keep matplotlib, or the LaTeX that it may call, from reading a label as markup."""
    from matplotlib import rcParams

    return (
        for_latex(one_line(text)) if rcParams["text.usetex"] else one_line(text).replace("$", r"\$")
    )


def percent_as_text(label: str) -> str:
    """Keep a percent sign in one of our own labels from starting a LaTeX comment."""
    from matplotlib import rcParams

    return re.sub(r"(?<!\\)%", r"\\%", label) if rcParams["text.usetex"] else label
