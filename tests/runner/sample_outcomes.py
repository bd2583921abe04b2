"""One test of each outcome, which the runner suite has the runner count."""

import pytest


@pytest.fixture
def broken():
    raise RuntimeError("the fixture's fault")


def test_good():
    assert sum([1, 2]) == 3


def test_bad():
    assert sum([1, 2]) == 4


def test_unprepared(broken):
    assert broken


def test_absent():
    pytest.skip("there is no tool")
