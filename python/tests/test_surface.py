"""What programs may rely on, compared with the snapshots in `surface/`.

A line may be added, but never changed or removed once it is released. `UPDATE_SURFACE=1` rewrites the files.
"""

import dataclasses
import importlib
import inspect
import json
import os
import re
from pathlib import Path

import pandas as pd
import pytest
from conftest import ESTIMATORS, command, generated

import ordinalis

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ("ChiSquaredTest", "Comparison", "Estimates", "Filled", "Leaderboard", "Plan", "Report", "Summary")


def assert_is_snapshot(name, lines):
    path, text = ROOT / "surface" / name, "".join(f"{line}\n" for line in lines)
    if os.environ.get("UPDATE_SURFACE"):
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")


def signature(function):
    """Without annotations, whose spelling depends on Python's version."""
    found = inspect.signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in found.parameters.values()]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("ordinalis")


def describe(path, thing):
    if not inspect.isclass(thing):
        yield path + (signature(thing) if callable(thing) else "")
        return
    own = [kind for kind in thing.__mro__ if is_ours(kind)]
    is_made = issubclass(thing, tuple) or any("__init__" in vars(kind) for kind in own)
    # A result's constructor is ours alone.
    yield path + (signature(thing) if is_made and not thing.__name__.startswith(RESULTS) else "")
    fields = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
    for name in sorted({*fields, *(name for kind in own for name in vars(kind))}):
        member = inspect.getattr_static(thing, name, None)
        is_parameter = hasattr(thing, "get_params") and name in fields
        if not (name.startswith("_") or name.endswith("_request") or is_parameter):
            is_method = inspect.isfunction(member) or isinstance(member, classmethod)
            yield f"{path}.{name}" + (signature(getattr(thing, name)) if is_method else "")


def test_the_package():
    pytest.importorskip("torch")
    lines = []
    modules = [
        path.stem for path in Path(ordinalis.__file__).parent.iterdir() if re.fullmatch(r"[a-z]+(\.py)?", path.name)
    ]
    for module in ["ordinalis", *(f"ordinalis.{name}" for name in sorted(modules))]:
        imported = importlib.import_module(module)
        for name in sorted(set(imported.__all__) - set(modules)):
            lines.extend(describe(f"{module}.{name}", getattr(imported, name)))
    for kind in ESTIMATORS:
        fitted = vars(kind().fit(*generated()))
        lines.append(f"{kind.__name__} once fitted: {', '.join(sorted(name for name in fitted if name.endswith('_')))}")
    votes = pd.DataFrame({"left": ["a"], "right": ["b"], "left_votes": 40, "right_votes": 60})
    pairs = ordinalis.Pairs.from_frame(votes)
    for result in (ordinalis.fill([0, 1], None), ordinalis.rank(votes), ordinalis.plan(None, pairs)):
        names = sorted(name for name in vars(result) if not name.startswith("_"))
        lines.append(f"{type(result).__name__} has: {', '.join(names)}")
    assert_is_snapshot("python.txt", lines)


def output(*words):
    result = command(*words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def fields(value, path=""):
    """The paths of a JSON document's keys."""
    if isinstance(value, list):
        return {found for item in value for found in fields(item, f"{path}[]")} or {path}
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in fields(item, f"{path}.{key}")} or {path}
    return {path}


def test_the_command_line(tmp_path, monkeypatch):
    lines = []
    for name in re.findall(r"^  ([a-z]+)  ", output("--help"), re.MULTILINE)[:-1]:
        usage = output(name, "--help")
        lines.append(re.search(r"^Usage: (.*)", usage, re.MULTILINE)[1])
        options = re.findall(r"^ {2,6}((?:-\w, )?--[\w-]+(?: <[^>]+>)?)", usage, re.MULTILINE)
        lines.extend(
            f"ordinalis {name} {option}" for option in sorted(options, key=lambda option: option.split("--")[1])
        )

    monkeypatch.chdir(ROOT / "examples")
    model, order = tmp_path / "model.json", ["--order", "poor,fair,good,excellent"]
    kinds = re.search(r"possible values: (.*)\]", command("fit", "--model", "?").stderr)[1]
    for kind in kinds.split(", "):
        output("fit", "test.csv", *order, "--model", kind, "-o", model)
        settings = json.loads(model.read_text())["model"]["settings"]
        lines.extend(
            f"--model {kind} --set {name}={json.dumps(value)}" for name, value in settings.items() if name != "model"
        )
        lines.extend(
            f"summary --json of {kind}: {path}"
            for path in sorted(fields(json.loads(output("summary", model, "--json"))))
        )
    # With all of the columns, the example has too few rows for Brant's test.
    output("fit", "test.csv", *order, "--model", "linear", "--formula", "grade ~ battery", "-o", model)
    brant = json.loads(output("summary", model, "--json"))["brant_tests"]
    lines.extend(f"summary --json of linear: {path}" for path in sorted(fields(brant, ".brant_tests")))
    votes = ["phones.csv", *order, "--pairs", "pairs.csv"]
    output("fit", "test.csv", *order, "--model", "linear", "-o", model)
    for words in (["predict", model, "test.csv", "--intervals"], ["fill", *votes], ["suggest", *votes]):
        lines.append(f"{words[0]} writes {output(*words).splitlines()[0]}")
    for words in ([], ["--means", "body"], ["--pairwise", "body"], ["--risk-differences", "body"]):
        header = output("summary", model, *words, "--format", "csv").splitlines()[0]
        lines.append(f"{' '.join(['summary', *words])} --format csv writes {header}")
    for words in (["rank", "pairs.csv"], ["estimate", *votes], ["plan", *votes, "--budget", 10]):
        lines.append(f"{words[0]} writes {output(*words, '--format', 'csv').splitlines()[0]}")
    for words in (["evaluate", model, "test.csv"], ["compare", "test.csv", *order, "--models", "linear,margin"]):
        lines.extend(f"{words[0]} --json: {path}" for path in sorted(fields(json.loads(output(*words, "--json")))))
    assert_is_snapshot("command-line.txt", lines)
