"""Writes what SciPy and statsmodels give for the tests and intervals that they have."""

import json

import numpy as np
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from fixture_files import FIXTURES

OUT = FIXTURES / "expected/statistics.json"


def mid_p(gained: int, lost: int) -> float:
    flips = stats.binom(gained + lost, 0.5)
    return float(2 * flips.cdf(min(gained, lost)) - flips.pmf(min(gained, lost)))


def main() -> None:
    draw = np.random.default_rng(0)
    before, after = (draw.choice([0, 30, 60, 90, 100], 40) for _ in range(2))
    clusters = np.sort(draw.integers(0, 12, 40))
    paired = stats.ttest_rel(after, before)
    clustered = sm.OLS(after - before, np.ones(40)).fit(cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True)
    p_values = [0.01, 0.04, 0.03, 0.005, 0.5, 0.04]
    counts = [(0, 10), (1, 1), (7, 50), (50, 50), (261, 500), (3063, 5000)]
    flips = [(0, 1), (0, 6), (3, 12), (40, 22), (1200, 1300), (9000, 9400)]
    expected = {
        "wilson": [[right, items, *proportion_confint(right, items, method="wilson")] for right, items in counts],
        "midP": [[gained, lost, mid_p(gained, lost)] for gained, lost in flips],
        "holm": [p_values, multipletests(p_values, method="holm")[1].tolist()],
        "graded": {"before": before.tolist(), "after": after.tolist(), "clusters": clusters.tolist()},
        "paired": [paired.pvalue, *paired.confidence_interval()],
        "clustered": [clustered.pvalues[0], *clustered.conf_int()[0]],
    }
    OUT.write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
