"""The spectrum kernel of Leslie, Eskin and Noble (2002), for sequences that need not be aligned."""

from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, Examples, Values, View
from automlk_plugins._options import whole_number
from automlk_plugins.kernels.dna._base import UntunedKernel
from automlk_plugins.preprocessors._vocabulary import count_ids, in_vocabulary, learn_vocabulary
from automlk_plugins.preprocessors.dna.letters import k_mers, seems_aligned
from automlk_plugins.preprocessors.unit_length import unit_rows


class Spectrum(UntunedKernel):
    """k = c(a) · c(b) / (‖c(a)‖ ‖c(b)‖), where c counts each run of `length` letters wherever it stands.

    A sequence without such a run has k = 0 with every other, and with itself.
    """

    name = "spectrum"
    accepts = plugin.SEQUENCES
    prior = True
    length = plugin.Choice(5, 3, 7)

    def promise(self, examples: Examples, view: View) -> float:
        return 0.7 if seems_aligned(view) else 1.2

    def _spectra(self, X: Array) -> sparse.csr_array:
        rows, _, numbers = k_mers(X, whole_number(self, "length", 1, 31))
        return unit_rows(count_ids(rows, numbers, len(X)))

    def matrix(self, p: Values, A: Array, B: Array) -> Array:
        spectra = self._spectra(B)
        vocabulary = learn_vocabulary(spectra)
        right = in_vocabulary(vocabulary, spectra)
        return plugin.inner_products(right if A is B else in_vocabulary(vocabulary, self._spectra(A)), right)


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [Spectrum()]
