"""What import-linter cannot see: the words that the core uses, and the names that plugins import."""

import ast
import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PUBLIC = ("hwprof", "hwprof.graph", "hwprof.testing")
SPECIFIC = re.compile(
    r"(?<![a-z])(deeploy|emx|tflm|pulp|siracusa|gap9|snitch|cortex|n-?eureka|aie|gvsoc)(?![a-z])"
    r"|(?<![a-z0-9])l[123](?![a-z0-9])",
    re.IGNORECASE,
)


def without_help(path):
    """The file's text, less a subcommand's docstring and its flags' `help`."""
    text = path.read_text("utf-8")
    if path.parent.name == "cli":
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.keyword) and node.arg == "help":
                text = text.replace(ast.get_source_segment(path.read_text("utf-8"), node), "")
            elif isinstance(node, ast.FunctionDef) and node.name == "command":
                text = text.replace(ast.get_docstring(node, clean=False) or "", "")
    return text


def test_the_core_names_no_chip_compiler_or_memory_level():
    sources = [
        path
        for path in sorted((ROOT / "hwprof").rglob("*.*"))
        if path.suffix != ".pyc" and path.name != "released.py" and ".min." not in path.name
    ]
    assert len(sources) > 100
    found = {
        str(path.relative_to(ROOT)): m[0] for path in sources if (m := SPECIFIC.search(without_help(path)))
    }
    assert found == {}


@pytest.mark.parametrize("plugin", sorted(ROOT.glob("plugins/*/hwprof_*")), ids=lambda path: path.name)
def test_a_plugin_uses_only_public_names(plugin):
    used = set()
    for path in plugin.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                used |= {(node.module or "", alias.name) for alias in node.names}
            elif isinstance(node, ast.Import):
                used |= {(alias.name, "") for alias in node.names if alias.name not in PUBLIC}
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "hwprof":
                used.add(("hwprof", node.attr))
    ours = {(module, name) for module, name in used if module.partition(".")[0] == "hwprof"}
    assert ours
    assert (
        ours - {(module, name) for module in PUBLIC for name in importlib.import_module(module).__all__}
        == set()
    )


def test_every_plugin_is_shipped_and_linted():
    project, contracts = ((ROOT / name).read_text("utf-8") for name in ("pyproject.toml", ".importlinter"))
    for package in ROOT.glob("plugins/*/hwprof_*"):
        assert f'{package.parent.name} = "{package.name}"' in project
        assert f'"{package.relative_to(ROOT).as_posix()}"' in project
        assert package.name in contracts
