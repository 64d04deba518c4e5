"""Every size limit. Each is set above real use, and a job past one is refused before it starts."""

from typing import NamedTuple


class Limit(NamedTuple):
    """The most that some measure of a job may be, and what to do about a larger one."""

    most: int
    remedy: str

    def check(self, amount: float, subject: str) -> None:
        """Refuse an amount, which `subject` describes, if it is too large."""
        if amount > self.most:
            raise ValueError(f"{subject} is over the limit of {self.most:,}. {self.remedy}.")


REGRESSORS = Limit(
    12,
    "A joint kernel needs many times more rows for each one added, so use fewer, or terms such "
    "as s(x)",
)
COLUMNS = Limit(200, "Use fewer")
SMOOTHS = Limit(40, "Make some of them linear")
LINEAR_COLUMNS = Limit(
    500, "Use fewer interactions; a category on its own may have any number of levels"
)
VARYING_COLUMNS = Limit(12, "Use fewer levels or by= terms along it")
NEIGHBOURS = Limit(2 * 10**9, "Lower it, or use data of a lower frequency")
PLANE_ROWS = Limit(10**7, "Use fewer rows, or terms such as s(x)")
PAIRED_ROWS = Limit(100_000, "Use fewer rows, regressors or levels")
PAIRS = Limit(10**10, "Ask for fewer points; for slopes, try at='mean'")
DEPENDENT_PAIRS = Limit(4 * 10**9, "Use get_curve(), or get_prediction() at fewer points")
FAR_PAIRS = Limit(4 * 10**9, "Predict at fewer such points")
PATH_STEPS = Limit(10**8, "Lower one of them")
PATH_PAIRS = Limit(10**11, "Lower steps or reps")
TEST_DRAWS = Limit(5 * 10**10, "Lower reps, or test a part of the sample")
TEST_PAIRS = Limit(10**12, TEST_DRAWS.remedy)
BACKTEST_ROWS = Limit(2 * 10**10, "Use a later start, or a window")


def check_neighbours(rows: int, lags: int, option: str) -> None:
    """Refuse a sum over neighbours in time that would take hours."""
    NEIGHBOURS.check(rows * min(lags, rows), f"{option}={lags} times {rows:,} rows")
