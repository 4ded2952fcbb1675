"""What crosses between the driver and a cluster's workers, and what a worker does with it."""

import io
import pickle
import threading
import time
from collections.abc import Callable
from typing import Any

import cloudpickle

from automlk.tuning.deadline import Deadline

_LARGE_BYTES = 1 << 16
# Plugins need not be safe in threads, and the number of BLAS threads is set for a whole process.
_ONE_AT_A_TIME = threading.Lock()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, Deadline):  # Each machine has a monotonic clock of its own.
            return _deadline_after, (item.left(),)
        return super().reducer_override(item)


def _deadline_after(seconds: float) -> Deadline:
    return Deadline(time.monotonic() + seconds)


def pack(item: Any) -> list[memoryview]:
    """A pickle and then the contents of its large arrays, apart so that workers can keep those for later work."""
    file, arrays = io.BytesIO(), []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if is_large := buffer.raw().nbytes >= _LARGE_BYTES:
            arrays.append(buffer.raw())
        return not is_large

    _Pickler(file, protocol=5, buffer_callback=stays_inside).dump(item)
    return [file.getbuffer(), *arrays]


def unpack(pieces: list[bytes]) -> Any:
    return pickle.loads(pieces[0], buffers=map(bytearray, pieces[1:]))


def pack_whole(item: Any) -> list[bytes]:
    return [bytes(piece) for piece in pack(item)]


def call(work: list[bytes], item: list[bytes]) -> list[bytes]:
    # The scheduler imports this module too, and has no use for SciPy.
    from automlk.numerics.machine import using_cores

    argument = unpack(item)  # Its deadline runs while it waits for its turn.
    with _ONE_AT_A_TIME, using_cores(1):
        return pack_whole(unpack(work)(argument))


def inspector() -> Callable[..., list[str]]:
    """A function that lists what a worker lacks. Being nested, it is sent by value, so it runs without automlk."""

    def lacking(installed: dict[tuple[str, str], tuple[str, str]], loose: dict[tuple[str, str], bytes]) -> list[str]:
        try:
            from automlk.plugin.registry import Origin, Registry
        except ImportError as error:
            return [f"automlk ({error})"]
        origins = Registry.discover().origins
        missing: dict[str, list[str]] = {}
        for (role, name), (package, version) in installed.items():
            if origins.get((role, name)) != Origin(package, version):
                missing.setdefault(f"{package} {version}", []).append(f"the {role} {name!r}")
        faults = [
            f"{names[0]}{f' and {len(names) - 1} more' if names[1:] else ''} from {package}"
            for package, names in missing.items()
        ]
        for (role, name), pickled in loose.items():
            try:
                pickle.loads(pickled)
            except Exception as error:
                faults.append(f"the {role} {name!r} ({error})")
        return faults

    return lacking
