"""Every public name has a numpydoc docstring whose example runs."""

import doctest
import inspect

import pytest
from numpydoc.docscrape import NumpyDocString

import ils


def public_names():
    found = {f"ils.{name}": getattr(ils, name) for name in ils.__all__}
    for path, value in list(found.items()):
        if inspect.ismodule(value) or inspect.isclass(value):
            members = {
                name: getattr(value, name)
                for name in getattr(value, "__all__", vars(value))
                if name[0] != "_"
            }
            found |= {
                f"{path}.{name}": member for name, member in members.items() if inspect.isfunction(member)
            }
    return {
        path: value
        for path, value in found.items()
        if callable(value) and value.__module__.startswith("ils.")
    }


@pytest.mark.parametrize(("path", "value"), public_names().items(), ids=list(public_names()))
def test_the_docstring_lists_the_parameters_and_its_example_runs(path, value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(value) or ""
    sections = NumpyDocString(text)
    listed = {
        name.strip(" *")
        for entry in sections["Parameters"] + sections["Attributes"]
        for name in entry.name.split(",")
    }
    if value is not ils.Answers:  # which only `explain` makes
        assert set(inspect.signature(value).parameters) - {"self"} <= listed

    names = vars(inspect.getmodule(value)).copy()
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, names, path, None, 0))
    assert outcome.attempted > 0 == outcome.failed
