"""Every built-in passes the public checks by being registered."""

import pytest

from automlk import testing


@pytest.mark.parametrize("check", testing.checks("automlk"), ids=str)
def test_contract(check):
    check()
