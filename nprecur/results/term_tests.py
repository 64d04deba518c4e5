"""The null fit, and the alternatives to it, in a test of one term."""

from itertools import combinations, zip_longest

import numpy as np
from numpy.polynomial import legendre

from ..arrays import Floats
from ..bandwidth.search import Choice
from ..estimators.regression import Regression
from ..frames.model_frame import MOST_LEVELS
from ..frames.term_layout import Terms
from ..inference.linear_terms import TermVerdict, score_test
from ..kinds import CONTINUOUS, Effect
from .fitted import Fitted

_DEGREES = 8


def judge_term(fitted: Fitted, term: Effect | int, rng: np.random.Generator) -> TermVerdict:
    """Test a term, or every part of the model in which a regressor appears."""
    frame = fitted.frame
    regression = fitted.estimate.regression
    effects = frame.effects or (Effect("", tuple(range(len(frame.kinds)))),)
    if isinstance(term, int):
        trimmed = [
            effect._replace(regressors=tuple(k for k in effect.regressors if k != term))
            for effect in effects
            if effect.by != term and (effect.codings is None or term not in effect.regressors)
        ]
        kept = [effect for effect in trimmed if effect.regressors]
    else:
        kept = [effect for effect in effects if effect != term]
    x = frame.sample.x
    layout = Terms(frame, kept, x).layout
    null = Regression(regression.y, regression.rows, regression.settings, layout=layout)
    # The other terms keep the smoothness that they have beside this one, and then some room.
    choice = fitted.estimate.choice
    full = regression.layout.smooths if regression.layout else ()
    parts = []
    for smooth in layout.smooths:
        own = next(
            (
                part
                for part, each in zip(choice.parts, full, strict=True)
                if smooth.positions[0] in each.positions
            ),
            choice,
        )
        bw = tuple(choice.bw[k] for k in smooth.positions)
        parts.append(Choice(min(own.degree, 1) if smooth.by else own.degree, bw, {}, own.adaptive))
    fit = null.estimator.fit(choice._replace(parts=tuple(parts), change_from=None)).corrected()
    groups = _alternatives(fitted, term)
    counts = np.cumsum([group.shape[1] for group in groups]).tolist()
    return score_test(fit, np.hstack(groups), counts, fitted.default_errors, rng)


def _alternatives(fitted: Fitted, term: Effect | int) -> list[Floats]:
    """Return groups of columns, from a line to ever rougher shapes."""
    frame = fitted.frame
    terms = fitted.problem.terms
    x = frame.sample.x

    def shapes(k: int) -> list[Floats]:
        levels, codes, counts = np.unique(x[:, k], return_inverse=True, return_counts=True)
        if frame.kinds[k] != CONTINUOUS:
            return [1.0 * (codes[:, None] == np.argsort(-counts, kind="stable")[1:MOST_LEVELS])]
        # In ranks, so that a few far rows cannot decide.
        ranks = ((counts.cumsum() - counts / 2) / len(x))[codes]
        bends = legendre.legvander(
            2 * ranks - 1, max(min(_DEGREES, len(levels) - 1, len(x) // 15), 1)
        )
        return [x[:, [k]], bends[:, 2:3], bends[:, 3:5], bends[:, 5:]]

    def crossed(first: Floats, second: Floats) -> Floats:
        return (first[:, :, None] * second[:, None]).reshape(len(x), -1)[:, :MOST_LEVELS]

    def centred(k: int) -> Floats:
        return shapes(k)[0] - shapes(k)[0].mean(axis=0)

    if isinstance(term, int):
        joined = [e.regressors for e in frame.effects if term in e.regressors or e.by == term] or [
            tuple(range(len(frame.kinds)))
        ]
        others = sorted({k for regressors in joined for k in regressors} - {term})
        return shapes(term) + (
            [np.hstack([crossed(centred(term), centred(k)) for k in others])] if others else []
        )
    if terms is not None and term in terms.linear:
        return [terms.design(x)[:, terms.linear[term]]]
    groups = [
        np.hstack(each) for each in zip_longest(*map(shapes, term.regressors), fillvalue=x[:, :0])
    ]
    if len(term.regressors) > 1:
        groups.insert(
            2,
            np.hstack(
                [crossed(centred(j), centred(k)) for j, k in combinations(term.regressors, 2)]
            ),
        )
    if term.by is None:
        return groups
    by = shapes(term.by)[0]
    return [by, *(crossed(by, group - group.mean(axis=0)) for group in groups[:3])]
