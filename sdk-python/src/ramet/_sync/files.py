# Generated from _async/files.py by generate_sync.py. Do not edit.
"""One sandbox's files. Paths in it are absolute, or relative to `/workspace`."""

import os
from collections.abc import Iterable
from pathlib import PurePath

from ramet import _file_calls
from ramet._answers import Handle
from ramet._records import FileInfo
from ramet._sync.connection import Connection
from ramet._sync.watch import Watch

# The guest says whether there is another.
_MOST_PAGES = 1000


class SandboxFiles:
    _connection: Connection
    _handle: Handle

    def write_file(
        self, path: str | PurePath, data: str | bytes, *, idempotency_key: str | None = None
    ) -> None:
        """Replaces or creates a file, all at once, and creates its folders.

        Args:
            path: Absolute, or relative to `/workspace`.
            data: A string is written as UTF-8.
            idempotency_key: A call that repeats it does not write again.
        """
        self._connection.send(
            _file_calls.write(self._handle.sandbox_id, path, data, idempotency_key)
        )

    def read_file(self, path: str | PurePath, *, max_bytes: int = 1024**3) -> bytes:
        """Returns a whole file. The path is absolute, or relative to `/workspace`.

        Raises:
            FileNotFound: There is none.
            InvalidRequest: It is larger than `max_bytes`, by default 1 GiB.
        """
        return self._connection.send(_file_calls.read(self._handle.sandbox_id, path, max_bytes))

    def upload(
        self,
        local: str | os.PathLike[str],
        remote: str | PurePath,
        exclude: Iterable[str] | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> None:
        """Streams a file or a whole folder in, with its modes, times and symlinks.

        Args:
            remote: What it is called there. A folder is laid over one that exists.
            exclude: Globs such as `".git"` or `"docs/*.pdf"`. One without a slash matches a name
                at any depth, and one with a slash the path within `local`.
            idempotency_key: A call that repeats one which succeeded does not write again.
        """
        call = _file_calls.upload(self._handle.sandbox_id, local, remote, exclude, idempotency_key)
        self._connection.send(call)

    def download(
        self, remote: str | PurePath, local: str | os.PathLike[str], *, max_bytes: int | None = None
    ) -> None:
        """Streams a file or a whole folder out. Whatever the guest sends stays within `local`.

        Args:
            local: What it is called here. A folder is laid over one that exists.
            max_bytes: Raise `InvalidRequest` once more has arrived. Default no limit.
        """
        self._connection.send(
            _file_calls.download(self._handle.sandbox_id, remote, local, max_bytes)
        )

    def list_files(self, path: str | PurePath = ".") -> list[FileInfo]:
        """Returns what a folder holds, in the order of the names: at most a million entries."""
        call = _file_calls.entries(self._handle.sandbox_id, path)
        return self._connection.all_pages(call, _MOST_PAGES)

    def stat(self, path: str | PurePath) -> FileInfo:
        """Describes a file, a folder, or a symlink itself. Raises `FileNotFound` for none."""
        return self._connection.send(_file_calls.stat(self._handle.sandbox_id, path))

    def move(
        self, path: str | PurePath, to: str | PurePath, *, idempotency_key: str | None = None
    ) -> None:
        """Renames within one file system. It replaces a file at `to`, and creates its folders."""
        self._connection.send(_file_calls.move(self._handle.sandbox_id, path, to, idempotency_key))

    def remove(
        self, path: str | PurePath, recursive: bool = False, *, idempotency_key: str | None = None
    ) -> None:
        """Removes a file, a symlink or an empty folder, or with `recursive` any folder."""
        call = _file_calls.remove(self._handle.sandbox_id, path, recursive, idempotency_key)
        self._connection.send(call)

    def watch(
        self,
        path: str | PurePath = ".",
        recursive: bool = False,
        *,
        idempotency_key: str | None = None,
    ) -> Watch:
        """Watches a file, a folder or with `recursive` a tree. No later change is missed."""
        call = _file_calls.watch(self._handle.sandbox_id, path, recursive, idempotency_key)
        return Watch(self._connection, *self._connection.send(call))
