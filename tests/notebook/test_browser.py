"""The starter notebook in JupyterLab, with real clicks and a scripted model."""

from pathlib import Path

import nbformat
import pandas as pd
import pytest
from lab import open_in_lab
from playwright.sync_api import expect
from support import ROOT

SCRIPT = """
from nbagent import ToolCall
from nbagent.testing import ScriptedModel
query = "SELECT species, avg(body_mass_g) AS mass FROM penguins {} GROUP BY 1 ORDER BY 2 DESC"
script = ScriptedModel([
    ToolCall("sql", {"query": query.format("")}),
    r"From $12 to $19, \\(x\\) and <i id=injected>tags</i>.",
    ToolCall("sql", {"query": query.format("WHERE sex = 'female'")}),
    ToolCall("write_table", {"frame": "result_2", "path": "females.csv"}),
    "That is all.",
    "Cannot answer: no column holds age.",
])
%config AgentMagics.model = script
%config AgentMagics.replay = "off"
"""


@pytest.fixture
def lab(tmp_path):
    notebook = nbformat.read(ROOT / "notebooks/starter.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in cells:
        cell.outputs, cell.execution_count = [], None
    cells[0].source += SCRIPT
    nbformat.write(notebook, "starter.ipynb")
    with open_in_lab(Path("starter.ipynb").resolve(), tmp_path / "jupyter", height=2200) as opened:
        yield opened


def test_approve_and_deny_answer_a_run_all(lab):
    saving = lab.cell("Same for females only")

    lab.menu("Run", "Run All Cells")
    lab.button("Approve").wait_for()
    expect(saving).to_contain_text("create females.csv, 3 rows")
    # Longer than a front end gets to show the buttons before the question is typed instead.
    lab.page.wait_for_timeout(6000)
    expect(lab.cell("by_species.merge").locator(".jp-InputPrompt")).to_contain_text("*")
    assert not Path("females.csv").exists()
    lab.button("Approve").click()
    lab.wait_until_idle()
    assert pd.read_csv("females.csv").mass.round().tolist() == [4680, 3527, 3369]
    expect(lab.cell("by_species.merge")).to_contain_text("mass_female")

    Path("females.csv").write_text("mine")
    lab.menu("Run", "Run All Cells")
    expect(saving).to_contain_text("overwrite females.csv, 3 rows", timeout=60_000)
    lab.button("Deny").click()
    lab.wait_until_idle()
    expect(saving).to_contain_text("Warning: write_table was denied")
    expect(lab.cell("how old is")).to_contain_text("Cannot answer")
    assert Path("females.csv").read_text() == "mine"

    saved = lab.save()
    assert "vnd.jupyter.widget" not in nbformat.writes(saved)
    assert "stderr" not in nbformat.writes(saved)
    lab.page.reload()
    first = lab.cell("heaviest first")
    text = r"From $12 to $19, \(x\) and <i id=injected>tags</i>."
    expect(first.locator(".nbagent")).to_contain_text(text, timeout=60_000)
    expect(first.locator("table")).to_contain_text("Gentoo")
    expect(lab.page.locator("mjx-container, #injected")).to_have_count(0)
