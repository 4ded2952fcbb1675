"""The plugin contract as checks. The names in `__all__` are public; the submodules are not.

@pytest.mark.parametrize("check", testing.checks(MyKernel()), ids=str)
def test_contract(check):
    check()
"""

from automlk.testing.suite import Check, checks

__all__ = ["Check", "checks"]
