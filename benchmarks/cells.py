"""What the magics cost in a real kernel: an empty remote cell, and the check before an ordinary one."""

import statistics
import time

from jupyter_client.manager import run_kernel

ROUNDS = 200
# Timed inside the kernel, since the trip to it and back varies by more than the check takes.
_ORDINARY = f"""
import statistics, time
def trial():
    start = time.perf_counter()
    shell.events.trigger("pre_run_cell", info)
    shell.transform_ast(ast.parse(info.raw_cell))
    shell.events.trigger("post_run_cell", None)
    return time.perf_counter() - start
print(statistics.median(trial() for _ in range({ROUNDS})))
"""
_SET_UP = """
import ast, types, numpy
shell, data = get_ipython(), numpy.ones(1_000_000)
info = types.SimpleNamespace(raw_cell="total = data.sum() + 1", store_history=True)
"""


def main() -> None:
    with run_kernel(extra_arguments=["--log-level=ERROR"]) as client:

        def run(source: str) -> str:
            printed = []
            reply = client.execute_interactive(source, timeout=120, output_hook=printed.append)
            assert reply["content"]["status"] == "ok", reply["content"]
            return "".join(message["content"].get("text", "") for message in printed)

        def seconds(source: str) -> float:
            start = time.perf_counter()
            run(source)
            return time.perf_counter() - start

        run(_SET_UP)
        without = float(run(_ORDINARY))
        run("%load_ext nbparallel\n%nbparallel start --cpus 2")
        local, remote = (
            statistics.median(seconds(source) for _ in range(ROUNDS)) for source in ("pass", "%%remote --wait\npass")
        )
        check = float(run(_ORDINARY)) - without
    print(f"Cells in a real kernel, median of {ROUNDS}")
    print(f"  an empty local cell                {local * 1000:.1f} ms")
    print(f"  an empty %%remote --wait cell      {remote * 1000:.1f} ms (limit 20 ms)")
    print(f"  the check before an ordinary cell  {check * 1000:.2f} ms (limit 1 ms)")


if __name__ == "__main__":
    main()
