"""So small a problem that overhead rules."""

from ..design_problem import Table
from ..suggest_problem import unfriendly

WORKLOAD = unfriendly(
    "`suggest` 1,000 times, 10 observations, 50 candidates", Table(50, 10), calls=1000
)
