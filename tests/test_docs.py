"""The manual's examples run, and it covers the plugin interface."""

import itertools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import attrs
import pytest
from markdown_it import MarkdownIt

import hwprof
from hwprof.plugin import hookspecs
from support.aie import vitis_build

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    """Yield each code block's language and text, and the comment before it."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    for before, token in itertools.pairwise(tokens):
        if token.type == "fence":
            yield token.info, token.content, before.content if before.type == "html_block" else ""


def examples(page):
    return [(language, code) for language, code, comment in blocks(page) if not comment]


@pytest.fixture
def folder(tmp_path):
    """The files that the examples speak of."""
    pytest.importorskip("emx_onnx_cgen")
    shutil.copytree(ROOT / "tests/fixtures", tmp_path / "tests/fixtures")
    for name in ("run.log", "old.log"):
        shutil.copy(ROOT / "tests/fixtures/v1/kws_all_scopes.log", tmp_path / name)
    subprocess.run(
        [sys.executable, ROOT / "examples/keyword_spotting.py", tmp_path / "model.onnx"], check=True
    )
    vitis_build(tmp_path / "Work")
    return tmp_path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_examples_run(page, folder):
    env = {**os.environ, "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    output = None
    for language, code in examples(page):
        if language == "c":
            (folder / "main.c").write_text(code)
        elif language == "text":  # straight after a command, it is the start of what that printed
            assert output is None or output.startswith(code)
        else:
            program = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}[language]
            done = subprocess.run([*program, code], cwd=folder, env=env, capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr
            output = done.stdout if page.name == "README.md" else None


def test_the_tutorial_shows_the_example_as_it_is():
    shown = {
        comment.split()[2]: code
        for _, code, comment in blocks(ROOT / "docs/porting.md")
        if "file:" in comment
    }
    assert len(shown) >= 4
    assert shown == {name: (ROOT / name).read_text("utf-8") for name in shown}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", [name for name in vars(hookspecs) if name.startswith("hwprof_")])
def test_every_hook_is_documented(name):
    hook = getattr(hookspecs, name)
    arguments = ", ".join(hook.__code__.co_varnames[: hook.__code__.co_argcount])
    assert hook.__doc__
    assert f"## `{name}({arguments})`" in (ROOT / "docs/hooks.md").read_text("utf-8")


@pytest.mark.parametrize("record", [hwprof.Platform, hwprof.Port])
def test_every_field_of_a_port_is_documented(record):
    text = (ROOT / "docs/hooks.md").read_text("utf-8")
    assert [name for name in attrs.fields_dict(record) if f"`{name}`" not in text] == []
