"""The examples in the README and the docs, each page's in order and in a folder of its own.

A `python` block always runs. An `sh` block runs if it has only `ordinalis` commands and names a file
of the example. Rust blocks are doctests of the command line's crate.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import command

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    """Each runnable block's language and text, with blank lines before it that keep its line numbers."""
    text = page.read_text(encoding="utf-8")
    for block in re.finditer(r"^```(python|sh)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        language, code = block.groups()
        if language == "python" or ("examples/" in code and all(words[0] == "ordinalis" for words in commands(code))):
            yield language, "\n" * text.count("\n", 0, block.start(2)) + code


def commands(code):
    lines = (shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines())
    return [words for words in lines if words]


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    if "import torch" in page.read_text(encoding="utf-8"):
        pytest.importorskip("torch")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            continue
        for words in commands(code):
            result = command(*words[1:])
            assert result.returncode == 0, f"{shlex.join(words)}\n{result.stderr}"


def test_every_rust_example_is_a_doctest():
    listed = (ROOT / "crates" / "ordinalis-cli" / "src" / "lib.rs").read_text(encoding="utf-8")
    with_rust = [page.name for page in PAGES if "```rust" in page.read_text(encoding="utf-8")]
    assert [name for name in with_rust if f'/{name}")]' not in listed] == []
