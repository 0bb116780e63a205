"""A formula's postfix and its C++ mean what Python means by it, and its mistakes are named."""

import itertools
import math
import operator
import re
import shutil
import struct
from pathlib import Path

import pytest
from commands import output_of, run

from generator.emission.emit import render
from generator.epilogues.definition import define_epilogue
from generator.epilogues.formulas import ARITIES
from generator.errors import ConfigureError
from generator.layout import CHECKOUT
from generator.tools.toolchain import find_toolchain

FUNCTIONS = {
    "abs": abs,
    "min": min,
    "max": max,
    "clamp": lambda x, low, high: min(max(x, low), high),
    "exp": math.exp,
    "log": math.log,
    "sqrt": math.sqrt,
    "tanh": math.tanh,
    "erf": math.erf,
    "sigmoid": lambda x: (1 + math.tanh(x / 2)) / 2,
    "relu": lambda x: max(x, 0),
    "silu": lambda x: x / (1 + math.exp(-x)),
    "gelu": lambda x: x / 2 * (1 + math.erf(x / math.sqrt(2))),
    "gelu_tanh": lambda x: x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
}
TWO_OPERANDS = ["add", "sub", "mul", "lt", "le", "gt", "ge", "eq", "ne"]
WORDS = {
    **{word: (2, getattr(operator, word)) for word in TWO_OPERANDS},
    **{name: (ARITIES[name], function) for name, function in FUNCTIONS.items()},
    "div": (2, operator.truediv),
    "neg": (1, operator.neg),
    "select": (3, lambda condition, yes, no: yes if condition else no),
}

# The inputs are a keyword of C++ and a macro of g++.
INPUTS = {"new": "row", "linux": "matrix"}
FORMULAS = [
    "linux * tanh((acc + new) / linux)",
    "acc - new - linux",
    "acc - (new - linux)",
    "acc / new / linux",
    "acc / (new * linux)",
    "acc + new * linux - 1 / 4",
    "-acc**2 + (-new) ** 3 - --linux",
    "acc**-2 + new**1 + (linux**2) ** 4.0 + 2**-8",
    "acc * 0.1 + new * 1e-3 + linux * 0x10 + 0e5 + 1_0",
    "acc if acc < new else new if new < linux else -linux",
    "(acc if (new if new > 0 else 1) > linux**2 else 3) * 2",
    "clamp(acc, new, linux) + min(acc, new) - 2 * max(new, linux)",
    "log(abs(acc)) + sqrt(abs(new)) * linux",
    "exp(acc) + erf(new) - sigmoid(linux)",
    "relu(acc) + silu(new) - linux",
    "gelu(acc) + gelu_tanh(new) * linux",
    *(f"acc if new {test} linux else -acc" for test in ("<", "<=", ">", ">=", "==", "!=")),
]
EPILOGUES = [define_epilogue(f"f{i}", text, INPUTS) for i, text in enumerate(FORMULAS)]
POINTS = list(itertools.product([-2.5, 0.75, 1.5], repeat=3))


def by_python(formula):
    return [
        eval(formula, FUNCTIONS | dict(zip(["acc", *INPUTS], point, strict=True)))
        for point in POINTS
    ]


def by_postfix(postfix, acc, *inputs):
    stack = []
    for word in postfix.split(" "):
        if word == "acc":
            stack.append(acc)
        elif word[0] == "$":
            stack.append(inputs[int(word[1:])])
        elif word[0] == "#":
            stack.append(float(word[1:]))
        else:
            count, function = WORDS[word]
            stack[-count:] = [function(*stack[-count:])]
    (result,) = stack
    return result


def emit_all(folder):
    """The headers of all those epilogues, and the lines that include them."""
    for one in EPILOGUES:
        (folder / f"{one.name}.cuh").write_text(render("epilogue.cuh.in", epilogue=one))
    return "".join(f'#include "{one.name}.cuh"\n' for one in EPILOGUES)


INCLUDES = [f"-I{CHECKOUT / 'library'}", f"-I{CHECKOUT / 'library/include'}"]


@pytest.fixture(scope="module")
def results_of_cpp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formulas")
    (folder / "kernels/epilogue").mkdir(parents=True)
    stand_in = Path(__file__).with_name("host_functions.hpp")
    shutil.copy(stand_in, folder / "kernels/epilogue/functions.cuh")
    points = ", ".join(f"{{{acc}, {first}, {second}}}" for acc, first, second in POINTS)
    calls = "".join(f"print<tilewright::formulas::{one.struct}>();" for one in EPILOGUES)
    (folder / "main.cpp").write_text(
        f"""{emit_all(folder)}
        #include <cstdio>
        constexpr float kPoints[][3] = {{{points}}};
        template <class Definition> void print() {{
          for (const float* one : kPoints) std::printf("%a ", Definition::evaluate(*one, one + 1));
          std::puts("");
        }}
        int main() {{ {calls} }}"""
    )
    flags = ["-std=gnu++20", "-Wall", "-Wextra", "-Werror", "-Wno-unknown-pragmas", "-D__device__="]
    flags += ["-D__forceinline__=inline", "-D__builtin_assume(x)=(void)0"]
    output_of(run(find_toolchain().cxx, *flags, "-I.", *INCLUDES, "main.cpp", cwd=folder))
    lines = output_of(run(folder / "a.out")).splitlines()
    results = ([float.fromhex(word) for word in line.split()] for line in lines)
    return dict(zip(FORMULAS, results, strict=True))


def test_the_samples_use_every_word():
    used = {word for one in EPILOGUES for word in one.formula.postfix.split()}
    assert used >= WORDS.keys() | ARITIES.keys()


@pytest.mark.parametrize("formula", FORMULAS)
def test_the_postfix_gives_what_python_does(formula):
    postfix = define_epilogue("mine", formula, INPUTS).formula.postfix
    found = [by_postfix(postfix, *point) for point in POINTS]
    assert found == pytest.approx(by_python(formula), rel=1e-7)


@pytest.mark.parametrize("formula", FORMULAS)
def test_the_cpp_gives_what_python_does(results_of_cpp, formula):
    assert results_of_cpp[formula] == pytest.approx(by_python(formula), rel=1e-6, abs=1e-6)


@pytest.fixture(scope="module")
def ptx(tmp_path_factory):
    """The instructions of each formula, with the functions that kernels have."""
    folder = tmp_path_factory.mktemp("ptx")
    kernels = "".join(
        f'extern "C" __global__ void {one.name}(float* x) {{'
        f"  *x = tilewright::formulas::{one.struct}::evaluate(*x, x + 1); }}\n"
        for one in EPILOGUES
    )
    (folder / "all.cu").write_text(emit_all(folder) + kernels)
    tools = find_toolchain()
    flags = ["-ccbin", tools.cxx, "-std=c++20", "-arch=sm_90", "-Werror=all-warnings", "-ptx"]
    output_of(run(tools.nvcc, *flags, *INCLUDES, "all.cu", cwd=folder))
    entries = (folder / "all.ptx").read_text().split(".entry f")[1:]
    return {
        FORMULAS[int(entry.partition("(")[0])]: re.findall(r"(?m)^\s+([a-z][\w.]*)\s", entry)
        for entry in entries
    }


def test_no_formula_has_an_instruction_that_becomes_a_call(ptx):
    assert len(ptx) == len(FORMULAS)
    slow = re.compile(r"call|(div|sqrt|rcp)\.r[nzmp]|.*\.local|.*\.f64")
    assert [one for found in ptx.values() for one in found if slow.match(one)] == []


def test_sums_and_products_have_their_rounding_so_ptxas_cannot_fuse_them(ptx):
    found = ptx["acc + new * linux - 1 / 4"]
    arithmetic = {one for one in found if re.fullmatch(r"(add|sub|mul|fma)\..*f32", one)}
    assert arithmetic == {"add.rn.f32", "mul.rn.f32", "sub.rn.f32"}


@pytest.mark.parametrize(
    ("formula", "postfix"),
    [
        ("linux * tanh((acc + new) / linux)", "$1 acc $0 add $1 div tanh mul"),
        ("acc if new <= 0.5 else -linux", "$0 #0.5 le acc $1 neg select"),
        ("acc**3 - new**-2 * linux", "acc acc mul acc mul #1.0 $0 $0 mul div $1 mul sub"),
        ("\n  acc +\r\n\tnew + linux\n", "acc $0 add $1 add"),
    ],
)
def test_the_postfix_keeps_to_its_format(formula, postfix):
    assert define_epilogue("mine", formula, INPUTS).formula.postfix == postfix


@pytest.mark.parametrize("number", ["0.1", "16777217", "3.4028235e38", "1.1754944e-38", "1e22"])
def test_both_spellings_of_a_number_are_the_nearest_f32(number):
    formula = define_epilogue("mine", f"acc * {number}", {}).formula
    bits = struct.pack("f", float(number))
    assert float(formula.postfix.split()[1][1:]) == struct.unpack("f", bits)[0]
    assert struct.pack("f", float(re.search(r" (\S*[.e]\S*)F\)", formula.cpp)[1])) == bits


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "is not an expression"),
        ("acc +", "is not an expression"),
        ("acc) + (scale", "is not an expression"),
        ("acc = scale", "is not an expression"),
        ("acc * scael", r"unknown name 'scael' .*did you mean scale\?"),
        ("tahn(acc) * scale", r"unknown function 'tahn' .*did you mean tanh\?"),
        ("math.exp(acc) * scale", "unknown function 'math.exp'"),
        ("scale(acc)", "unknown function 'scale'"),
        ("relu * acc * scale", "'relu' is a function"),
        ("acc", "does not use the input 'scale'"),
        ("scale", "does not use 'acc'"),
        ("relu(acc, scale)", "has 2 arguments, and relu takes 1"),
        ("min(acc, scale, 1)", "has 3 arguments, and min takes 2"),
        ("clamp(acc, low=0, high=scale)", "arguments in order"),
        ("relu(*acc) * scale", r"'\*acc' is not allowed"),
        ("acc % scale", "'acc % scale' is not allowed"),
        ("acc ^ 2", "is not allowed"),
        ("acc * scale[0]", r"'scale\[0\]' is not allowed"),
        ("acc * True", "'True' is not allowed"),
        ("acc * 1j", "'1j' is not allowed"),
        ("acc * '2'", "is not allowed"),
        ("acc * (acc > scale)", "'acc > scale' is not a number"),
        ("acc if scale else 0", "'scale' must be one comparison"),
        ("acc if 0 < scale < 1 else 0", "must be one comparison"),
        ("acc if acc > 0 and scale > 0 else 0", "must be one comparison"),
        ("acc if acc is scale else 0", "must be one comparison"),
        *((f"acc ** {n}", "cannot be an exponent") for n in ("scale", 0.5, 0, 9, -9, True)),
        *((f"acc * {n}", "is beyond f32") for n in ("3.5e38", "1e999", "1e-39", "1e-999", 10**400)),
        ("acc * scale # twice", "without comments"),
        ("acc \N{MULTIPLICATION SIGN} scale", "must be ASCII"),
        ("acc * scale\0", "must be ASCII"),
        ("acc + " * 10**5 + "scale", "the limit is 1,000"),
        ("-" * 990 + "acc", "the limit is 30 nested"),
        ("relu(" * 30 + "acc" + ")" * 30, "the limit is 30 nested"),
        ("(" * 400 + "acc" + ")" * 400, "too many nested parentheses"),
        ("(" * 25 + "acc" + ")**8" * 25, "the limit is 256 operands"),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_a_mistake_in_a_formula_is_named(formula, message):
    with pytest.raises(ConfigureError, match=message):
        define_epilogue("mine", formula, {"scale": "scalar"})
