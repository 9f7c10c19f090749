"""The first 950 observations tell nothing of most candidates, so the bounds come late."""

from ..design_problem import Table
from ..suggest_problem import unfriendly

WORKLOAD = unfriendly(
    "`suggest`, clustered observations, 20,000 candidates", Table(20_000, clustered=950)
)
