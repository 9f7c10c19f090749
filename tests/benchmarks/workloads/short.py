"""So short a length scale that nearly every variance is still the prior's."""

from ..design_problem import Table
from ..suggest_problem import unfriendly

WORKLOAD = unfriendly(
    "`suggest`, length 0.01, 20,000 candidates", Table(20_000, length=0.01), target=2.5
)
