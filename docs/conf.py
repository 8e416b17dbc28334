"""The manual as a site: `sphinx-build -W -c docs . build/site`, from the top of the repository.

The pages are plain Markdown, with no Sphinx markup. The navigation and the API entries are added here.
"""

import importlib
import inspect
import re
import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

import rosenblatt

ROOT = Path(__file__).parents[1]
MANUAL = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))

project = "rosenblatt"
release = rosenblatt.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md"]
exclude_patterns = [".*", "build"]
default_role = "literal"
myst_heading_anchors = 4
smartquotes = False  # "auto" is a value to copy, not a quotation

autodoc_member_order = "groupwise"
autodoc_typehints = "none"  # the docstrings give the types, without the paths of private modules
autodoc_preserve_defaults = True
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"rosenblatt {release}"
html_show_copyright = False
html_copy_source = False
html_show_search_summary = False  # a browser cannot fetch the summaries of a site opened from disk


def navigation(readme: str) -> str:
    """The README's groups of pages. Sphinx warns of a page that is in none."""
    trees = []
    for group in readme.partition("## Manual")[2].split("\n### ")[1:]:
        caption, _, table = group.partition("\n")
        pages = "\n".join(re.findall(r"\]\(([\w/-]+\.md)\)", table))
        trees.append(f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n")
    return "".join(trees)


def public_objects(module_name: str) -> dict[str, Any]:
    """What `__all__` lists or, without one, the documented functions and classes that the module defines."""
    module = importlib.import_module(module_name)
    if hasattr(module, "__all__"):
        return {name: getattr(module, name) for name in module.__all__}
    return {
        name: value
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module_name and value.__doc__
    }


def with_api_entries(page: str) -> str:
    """End each section that is headed by a module's name with the entries of its public objects."""
    sections = re.split(r"^(?=## )", page, flags=re.MULTILINE)
    shown = set()  # an object that two modules offer is described under the first
    for place, section in enumerate(sections):
        if heading := re.match(r"## `(rosenblatt[\w.]*)`", section):
            lines = [f".. currentmodule:: {heading[1]}"]
            for name, value in public_objects(heading[1]).items():
                if callable(value) and value not in shown:
                    shown.add(value)
                    lines.append(directive(name, value))
            sections[place] += "\n```{eval-rst}\n" + "\n\n".join(lines) + "\n```\n\n"
    return "".join(sections)


def directive(name: str, value: Any) -> str:
    if not inspect.isclass(value):
        return f".. autofunction:: {name}"
    # The package's own methods and properties. One with no docstring is public only if the manual names it.
    members = {
        member
        for base in value.__mro__
        if base.__module__.startswith("rosenblatt")
        for member, code in vars(base).items()
        if hasattr(code, "__get__")
        and not re.fullmatch(r"_.*|set_\w+_request", member)
        and (inspect.getdoc(getattr(value, member)) or re.search(rf"[.`]{member}\b", MANUAL))
    }
    listed = f"\n   :undoc-members:\n   :members: {', '.join(sorted(members))}" if members else ""
    return f".. autoclass:: {name}{listed}"


def complete_page(app: Sphinx, name: str, source: list[str]) -> None:
    # Pygments has no lexer for CSV. The file name becomes a caption.
    source[0] = re.sub(r"^```csv (\S+)$", r"```{code-block} text\n:caption: \1\n", source[0], flags=re.M)
    if name == root_doc:
        source[0] += navigation(source[0])
    elif name == "docs/api":
        source[0] = with_api_entries(source[0])


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("source-read", complete_page)
    app.connect("build-finished", write_index)
