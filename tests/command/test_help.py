"""Each verb's help, and the settings that a verb takes."""

import re

import pytest

from programs import SOURCES, gpupool, steps

SAMPLE = SOURCES / "tests/traces/version-1-kinds.csv"


def verbs():
    return re.findall(r"(?m)^  ([a-z]+) ", gpupool("--help").out)


def defaults(verb, flag="--help-all"):
    return dict(re.findall(r"(?m)^  (--[a-z-]+)=\S+ \(default (.*)\)$", gpupool(verb, flag).out))


def variable(flag):
    return "GPUPOOL" + flag[1:].upper().replace("-", "_")


def test_every_help_is_short_and_agrees_with_the_full_list():
    assert {"compare", "library", "completion"} <= set(verbs())
    for verb in verbs():
        assert len(gpupool(verb, "--help").out.splitlines()) <= 30
        assert defaults(verb, "--help").items() <= defaults(verb).items()


@pytest.mark.parametrize(
    "verb, flag", [("compare", "-n, --runs N"), ("profile", "-o, --output PREFIX")]
)
def test_a_verbs_own_flags_come_first(verb, flag):
    text = gpupool(verb, "--help").out
    assert re.search("(?m)^  -.*", text)[0] == f"  {flag}"
    assert f"gpupool {verb} --help-all" in text


@pytest.mark.parametrize("verb", ["check", "profile"])
def test_the_defaults_are_those_that_the_program_gets(verb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = dict(re.findall("(?m)^(GPUPOOL_.*?)=(.*)", gpupool(verb, "env").out))
    assert given
    expected = {flag: given.get(variable(flag), text) for flag, text in defaults("run").items()}
    assert defaults(verb) == expected
    assert given.keys() <= {variable(flag) for flag in defaults(verb, "--help")}


@pytest.mark.parametrize(
    "verb, flag",
    [
        ("replay", "--json=x"),
        ("replay", "--idle-release=1s"),
        ("plot", "--stacks=3"),
        ("tune", "--pooling=off"),
        ("compare", "--exitcode=1"),
    ],
)
def test_an_ignored_setting_is_refused_as_a_flag(verb, flag):
    name = flag.split("=")[0]
    result = gpupool(verb, flag, SAMPLE, status=2)
    result.says(f"{name} has no effect on {verb}")
    assert result.out == ""
    assert name not in defaults(verb)


def value_for(syntax):
    values = {"SIZE": "1M", "SIZE:COUNT,...": "8M:4", "TIME": "1s", "PATH": "x", "SIGNAL": "USR1"}
    return syntax.split("|") if "|" in syntax else [values.get(syntax, "3")]


@pytest.mark.parametrize("verb", ["replay", "tune"])
def test_a_refused_setting_is_a_harmless_variable(verb, trace):
    program = steps("device:4M free device:4M free pinned:64M free managed:8M free managed:8M free")
    gpupool("run", f"--trace={trace}", program)
    plain = gpupool(verb, trace).out
    settings = dict(re.findall(r"(?m)^  (--[a-z-]+)=(\S+)", gpupool("run", "--help-all").out))
    refused = settings.keys() - defaults(verb).keys()
    assert "--json" in refused
    for flag in refused:
        for value in value_for(settings[flag]):
            result = gpupool(verb, trace, **{variable(flag): value})
            assert result.out.replace("export GPUPOOL_POOLING='on'\n", "") == plain, flag
