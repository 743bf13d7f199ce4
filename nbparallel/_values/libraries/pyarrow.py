"""Arrow."""

from ..library import Library
from ..rules import MostlyRead
from ..threads import OMP, Pool

LIBRARY = Library(
    default=MostlyRead(),
    pool=Pool("pyarrow", OMP, resize=lambda pyarrow, count: pyarrow.set_cpu_count(count)),
    is_heavy=True,
)
