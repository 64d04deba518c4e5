"""One term's share of the fit, or one regressor's."""

import ast
from itertools import product

import numpy as np
import pandas as pd

from ..arrays import Flags, Floats
from ..estimators.fit import Fit, Weights
from ..estimators.weights import AdjustedWeights, ExplicitWeights
from ..frames.model_frame import ModelFrame
from ..inference.uncertainty import Estimates, Limits, average_weights, with_value
from ..kinds import CONTINUOUS, Effect
from .fitted import Fitted
from .points import Points
from .prediction import Evaluation

_AVERAGED_PAIRS = 1_000_000  # rows times the rows over which a joint kernel's effect is averaged


def find_term(frame: ModelFrame, term: object) -> Effect | int:
    """Find a term as written, or else the position of a regressor within a joint kernel."""
    for effect in frame.effects:
        if isinstance(term, str) and _plain(effect.label) == _plain(term):
            return effect
    try:
        k = frame.position_of(term)  # type: ignore[arg-type]
    except ValueError:
        names = [effect.label for effect in frame.effects] or frame.names
        raise ValueError(f"term must be one of {names}; got {term!r}.") from None
    using = [effect for effect in frame.effects if k in effect.regressors or k == effect.by]
    return (
        using[0] if len(using) == 1 and (using[0].by == k or len(using[0].regressors) == 1) else k
    )


def _plain(code: str) -> str:
    try:
        return ast.unparse(ast.parse(code.strip(), mode="eval"))
    except SyntaxError:
        return code.replace(" ", "")


class TermEffect(Evaluation):
    """A term on a grid. In a sum of terms, the others cancel wherever they are held.

    Attributes
    ----------
    along : list
        The regressors that vary over the grid.
    coefficient : int or None
        The `by` variable, if the effect is its coefficient.
    """

    def __init__(self, fitted: Fitted, term: Effect | int, size: int) -> None:
        frame = fitted.frame
        self._is_averaged = isinstance(term, int)
        self.along = [term] if isinstance(term, int) else list(term.regressors)
        self.coefficient = None
        self._held = frame.typical_point()
        if isinstance(term, Effect):
            # A term's own value is the one at which the varying coefficients beside it drop out.
            for other in frame.effects:
                if other.by is not None and other.regressors == term.regressors:
                    self._held[other.by] = (
                        0.0 if other.by in frame.continuous else frame.sample.x[:, other.by].min()
                    )
            if term.by in frame.continuous:
                self.coefficient = term.by
            elif term.by is not None:
                self.along.insert(0, term.by)
        count = max(
            round(size ** (1 / max(sum(frame.kinds[k] == CONTINUOUS for k in self.along), 1))), 2
        )
        grid = np.array(list(product(*(frame.grid_along(k, count) for k in self.along))))
        levels = [
            pd.Index(frame.variables[k].labels(column), name=frame.names[k], tupleize_cols=False)
            for k, column in zip(self.along, grid.T, strict=True)
        ]
        index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
        super().__init__(fitted, Points(self._place(grid), index, frame.data.labelled))

    def centre(self) -> Floats:
        return self.at(self.points.known)

    def at(self, points: Floats) -> Floats:
        """Evaluate the effect at other values of its regressors."""
        fit = self.fitted.estimate.mean
        points = self._place(points[:, self.along])
        return self.weights(fit, points).apply(fit.response) + self._offset(fit, points)

    def weights(self, fit: Fit, points: Floats) -> Weights:
        if self.coefficient is not None:
            return fit.weights(points, self.coefficient)
        x = fit.rows.x
        if self._is_averaged and x.shape[1] > 1:
            others = x[:: -(-len(x) // max(_AVERAGED_PAIRS // len(x), 50))]
            columns = [
                average_weights(fit, with_value(others, self.along, point[self.along]))
                for point in points
            ]
            return ExplicitWeights(np.transpose(columns))
        if self._is_averaged:
            return fit.weights(points)
        average = average_weights(fit, self._place(x[:, self.along]))
        return AdjustedWeights(fit.weights(points), -np.ones((len(points), 1)), average[:, None])

    def observation_interval(self, alpha: float) -> Limits:
        raise ValueError(
            "An effect is only a part of the mean. For a new observation, use get_prediction()."
        )

    def other_columns(self, alpha: float, corrected: bool) -> dict[str, Floats | Flags]:
        return {}

    def _place(self, values: Floats) -> Floats:
        return with_value(np.tile(self._held, (len(values), 1)), self.along, values)

    def _offset(self, fit: Fit, points: Floats) -> Floats | float:
        """Return what a walk's latest value adds."""
        k = fit.choice.change_from
        if k is None or (k not in self.along and not self._is_averaged):
            return 0.0
        mean = float(fit.rows.x[:, k].mean())
        return mean if k not in self.along else points[:, k] - (0.0 if self._is_averaged else mean)

    def _estimate(self, corrected: bool) -> Estimates:
        uncertainty = self.fitted.uncertainty
        points = self.points.known
        fit = uncertainty.fit(corrected)
        centre, se = uncertainty.of_weights(fit, self.weights(fit, points))
        if corrected:  # for a predictor's shocks too, as the mean is
            centre = centre - uncertainty.tilts(points)[:, self.along].sum(axis=1)
        return Estimates(centre + self._offset(fit, points), se)
