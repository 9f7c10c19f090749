"""The first 950 observations tell nothing of most candidates, so theirs is the worst order."""

from ..design_problem import Table
from ..suggest_problem import unfriendly

WORKLOAD = unfriendly(
    "`suggest`, clustered observations, 20,000 candidates", Table(20_000, clustered=950), target=2.5
)
