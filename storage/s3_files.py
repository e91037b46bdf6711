"""Large files in an S3 bucket. The AWS_* variables give the region, the endpoint and the credentials.

obstore's threads do not survive a fork, so a process that will fork leaves the bucket to its children.
"""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

from obstore.exceptions import BaseError
from obstore.store import S3Store

from core.errors import UnavailableError
from storage.files import CHUNK_BYTES, Files, MissingFileError


class S3Files(Files):
    def __init__(self, url: str, prefix: Callable[[], str]) -> None:
        super().__init__(prefix)
        self._url, self._forking_pid = url, 0

    def will_fork(self) -> None:
        self._forking_pid = os.getpid()

    def delete(self, *names: str | None) -> None:
        if os.getpid() != self._forking_pid:
            super().delete(*names)
        elif any(names):
            child = multiprocessing.get_context("fork").Process(target=self.delete, args=names)
            child.start()
            child.join()

    def listing(self) -> Iterator[tuple[str, float]]:
        with self._bucket() as bucket:
            for page in bucket.list():
                yield from ((file["path"], file["last_modified"].timestamp()) for file in page)

    def stream(self, name: str) -> Iterator[bytes]:
        with self._bucket() as bucket:
            yield from map(bytes, bucket.get(name).stream(CHUNK_BYTES))

    def _write(self, name: str, chunks: Iterable[bytes]) -> None:
        with self._bucket(missing=_unavailable()) as bucket:
            bucket.put(name, iter(chunks))

    def _delete(self, name: str) -> None:
        with self._bucket() as bucket:
            bucket.delete(name)

    @contextmanager
    def _bucket(self, *, missing: Exception | None = None) -> Iterator[S3Store]:
        """`missing` is raised for a 404, which in a write means that there is no such bucket."""
        try:
            yield _connect(self._url)
        except FileNotFoundError:
            raise missing or MissingFileError() from None
        except BaseError as error:
            raise _unavailable() from error


def _unavailable() -> UnavailableError:
    return UnavailableError(
        "The file store cannot be used. Check SPOTCHECK_FILES_URL and the AWS_* variables."
    )


@cache
def _connect(url: str) -> S3Store:
    if _first_user() != os.getpid():
        raise RuntimeError("S3 was used before a fork, so this process would wait for ever.")
    # By default obstore retries for three minutes, gives a download 30 seconds, and refuses an http endpoint.
    return S3Store.from_url(
        url,
        retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
        client_options={"allow_http": True, "timeout": "10m", "read_timeout": "30s"},
    )


_first_user = cache(os.getpid)
os.register_at_fork(after_in_child=_connect.cache_clear)
