"""What replaying adds to a cell over its tools' own time, on the first tutorial in a real kernel.

usage: python tests/benchmarks/replay.py
"""

import json
import statistics
from pathlib import Path

import nbclient
import nbformat

FOLDER = Path(__file__).parents[2] / "notebooks"
ROUNDS = 5

STOPWATCH = """
import json, time

times = []

def start(info):
    global began
    began = time.perf_counter()

def stop(outcome):
    if outcome.info.raw_cell.lstrip("%").startswith("agent"):
        whole = time.perf_counter() - began
        times.append([whole, sum(call.seconds for call in _agent.calls)])

get_ipython().events.register("pre_run_cell", start)
get_ipython().events.register("post_run_cell", stop)
get_ipython().config.AgentMagics.replay = "only"
"""


def run_all():
    """Seconds for each agent cell, whole and in its tools."""
    notebook = nbformat.read(FOLDER / "1-first-questions.ipynb", as_version=4)
    first, last = map(nbformat.v4.new_code_cell, (STOPWATCH, "print(json.dumps(times))"))
    notebook.cells = [first, *notebook.cells, last]
    nbclient.execute(notebook, cwd=str(FOLDER))
    return json.loads(last.outputs[0].text)


def report(label, cells):
    added = [(whole - tools) * 1000 for whole, tools in cells]
    own = statistics.median(tools * 1000 for _, tools in cells)
    print(
        f"{label}: adds {statistics.median(added):.0f} ms at the median and {max(added):.0f} ms "
        f"at most, to {own:.0f} ms in tools ({len(cells)} cells)"
    )


if __name__ == "__main__":
    rounds = [run_all() for _ in range(ROUNDS)]
    report("a kernel's first cell, which imports", [cells[0] for cells in rounds])
    report("each later cell", [cell for cells in rounds for cell in cells[1:]])
