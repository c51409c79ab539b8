"""Keep BLAS to one thread while scoring: on such small products more threads only spin."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

from threadpoolctl import ThreadpoolController


class _Limit:
    """The setting is process-wide, so the first thread in sets it and the last out restores it."""

    def __init__(self) -> None:
        self._lock, self._limited, self._users = threading.Lock(), ExitStack(), 0

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController()  # slow, as it searches the loaded libraries

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limited.enter_context(self._libraries.limit(limits=1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limited.close()


one_blas_thread = _Limit().hold
