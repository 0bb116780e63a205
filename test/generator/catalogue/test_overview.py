"""docs/kernels.md says what the manifest holds."""

import re

import pytest

from generator.filters.catalogue import read_catalogue
from generator.overview import PAGE, render_page

pytestmark = pytest.mark.upkeep


def test_the_page_is_current():
    assert PAGE.read_text() == render_page(), "run: python3 -m generator.overview"


def test_every_epilogue_and_the_groups_have_a_row():
    section = PAGE.read_text().partition("## Epilogues")[2].partition("\n## ")[0]
    rows = [set(re.findall(r"\w+", row)) for row in section.splitlines() if row.startswith("| `")]
    for name in (entry.name for entry in read_catalogue().entries.values()):
        variants = {f"epi_{name.epilogue}"} if name.epilogue else set()
        variants |= {"grouped"} if name.grouped else set()
        assert not variants or any(variants | {str(name.types), name.family} <= row for row in rows)


def test_the_tables_of_the_families_spell_every_kernel_once():
    spelled = []
    for section in PAGE.read_text().split("\n### ")[1:]:
        family = section.split()[0]
        for row in re.findall(r"(?m)^\| (`.*) \| (.*) \| (.*) \|$", section):
            types, layouts, tiles = (re.findall(r"\w+", cell) for cell in row)
            spelled += [f"{family}_{a}_{b}_{c}" for a in types for b in layouts for c in tiles]
    assert sorted(spelled) == sorted(read_catalogue().shipped)
