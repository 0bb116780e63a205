"""What Python programs and exported models of release 0.1 rely on."""

import inspect
import json
import pkgutil

import pytest
import torch
from conftest import CHECKOUT

FROZEN = json.loads((CHECKOUT / "test/compatibility/python.json").read_text())


@pytest.mark.parametrize("name", FROZEN["functions"])
def test_a_function_takes_what_it_took(name):
    positional, keywords = (
        FROZEN["functions"][name][part].split() for part in ("positional", "keywords")
    )
    signature = inspect.signature(pkgutil.resolve_name(name))
    signature.bind(*positional, **dict.fromkeys(keywords))
    assert list(signature.parameters)[: len(positional)] == positional


@pytest.mark.parametrize("name", FROZEN["names"])
def test_a_name_is_still_there(name):
    assert pkgutil.resolve_name(name)


@pytest.mark.parametrize("text", FROZEN["operators"])
def test_an_operator_takes_what_it_took(text):
    old = torch._C.parse_schema(text)
    operator = getattr(torch.ops.tilewright, old.name.removeprefix("tilewright::"))
    assert operator.default._schema.is_backward_compatible_with(old)
