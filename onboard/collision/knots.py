"""How the watch numbers a vessel's ways and lines, and the times at which her ways are known."""

import numpy as np

from onboard.models.record import BRANCHES, ELLIPSE_COVERAGE, HORIZONS_S

HOLDING_ON, BEST_GUESS, FIRST_BRANCH, WAYS = 0, 1, 2, 2 + BRANCHES
KNOTS_S = np.r_[0.0, HORIZONS_S]
SIGMAS_PER_HALF_AXIS = float(np.sqrt(-2 * np.log(1 - ELLIPSE_COVERAGE)))
# A vessel's reported velocity and the one that she makes good may differ, so a pair has up to four pairs of lines.
AS_REPORTED, OWN_MADE_GOOD, TARGET_MADE_GOOD, LINE_PAIRS = 0, 1, 2, 4
