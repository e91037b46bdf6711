"""Large files in an S3 bucket. The AWS_* variables give the region, the endpoint and the credentials.

obstore's threads do not survive a fork, so a process that will fork must leave these files to its children.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from obstore.exceptions import BaseError
from obstore.store import S3Store

from core.errors import UnavailableError
from storage.files import CHUNK_BYTES, Files, MissingFileError


class S3Files(Files):
    def __init__(self, url: str) -> None:
        self._url = url

    def stream(self, name: str) -> Iterator[bytes]:
        with self._bucket() as bucket:
            yield from map(bytes, bucket.get(name).stream(CHUNK_BYTES))

    def _write(self, name: str, chunks: Iterable[bytes]) -> None:
        with self._bucket() as bucket:
            bucket.put(name, iter(chunks))

    def _delete(self, name: str) -> None:
        with self._bucket() as bucket:
            bucket.delete(name)

    @contextmanager
    def _bucket(self) -> Iterator[S3Store]:
        try:
            # By default obstore retries for three minutes.
            yield S3Store.from_url(
                self._url, retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)}
            )
        except FileNotFoundError:
            raise MissingFileError from None
        except BaseError as error:
            raise UnavailableError(
                "The file store cannot be used. Check SPOTCHECK_FILES_URL and the AWS_* variables."
            ) from error
