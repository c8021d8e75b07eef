import re
import types
from pathlib import Path

import pytest
import yaml

from helpers import crop, save
from reid_plugins import Gallery, Host, Pipeline

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def snippets(language, pages=PAGES):
    texts = (page.read_text("utf-8") for page in pages)
    return [each for text in texts for each in re.findall(rf"```{language}\n(.*?)```", text, re.S)]


def test_the_readmes_program(simulated, capsys):
    for person in range(1, 5):
        first, *_, last = simulated(f"people={person}&fps=12").crops
        save(Path(f"people/person-{person}/a.jpg"), first)
    save(Path("probe.jpg"), last)
    exec(*snippets("python", [ROOT / "README.md"]), {})
    assert capsys.readouterr().out.startswith("match person-4")


def test_the_example_cue(people):
    module = types.ModuleType("shoes")
    exec(*snippets("python", [ROOT / "docs/plugins.md"]), vars(module))
    with Gallery("g.db", {"cues": {"shoes": {}}}, host=Host([module])) as gallery:
        gallery.enroll_folder(people)
        assert gallery.identify(crop(4)).candidates[0].identity == "person-4"


@pytest.mark.parametrize("text", snippets("yaml"))
def test_each_config_loads(text):
    assert Pipeline(yaml.safe_load(text)).cues


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [each for each in links if not (page.parent / each).exists()] == []
