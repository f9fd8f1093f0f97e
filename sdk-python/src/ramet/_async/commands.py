"""Running commands in one sandbox."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath

from ramet import _arguments, _process_calls
from ramet._answers import Handle
from ramet._async import runtime
from ramet._async.connection import AsyncConnection
from ramet._async.process import AsyncProcess
from ramet._call import Call
from ramet._errors import CommandFailed
from ramet._output import OutputReader
from ramet._records import ExecResult, OutputChunk


class AsyncSandboxCommands:
    _connection: AsyncConnection
    _handle: Handle

    async def exec(
        self,
        command: str | Sequence[str],
        *,
        cwd: str | PurePath | None = None,
        env: Mapping[str, str] | None = None,
        user: str | None = None,
        stdin: str | bytes | None = None,
        timeout: float | None = None,
        check: bool = False,
        on_output: Callable[[OutputChunk], object] | None = None,
        idempotency_key: str | None = None,
    ) -> ExecResult:
        """Runs a command once, whatever breaks meanwhile, and returns when it has ended.

        Args:
            command: A string for `sh -c`, or a program and its arguments with no shell.
            cwd: Default the template's, or `/workspace`. Relative paths start there too.
            env: Laid over the sandbox's variables.
            user: A name or a number. Default the template's, or root.
            stdin: At most 1 MiB. Standard input is closed after it.
            timeout: Seconds after which the command and all it started are killed, and the
                exit code is 124. Default none.
            check: Raise `CommandFailed` unless the exit code is 0.
            on_output: Called with each chunk of output as it arrives, in order and once.
                If it raises, `exec` does, and the command runs on.
            idempotency_key: A call that repeats it gets the same run's result.
        """
        _arguments.optional(_arguments.callback, "on_output", on_output)
        body = _process_calls.body(command, stdin, cwd=cwd, env=env, user=user, timeout=timeout)
        if on_output is None:
            result = await self._connection.send(
                _process_calls.run(self._handle.sandbox_id, body, idempotency_key)
            )
        else:
            start = _process_calls.start(self._handle.sandbox_id, body, idempotency_key)
            result = await self._follow(start, on_output)
        if check and result.exit_code != 0:
            raise CommandFailed(result)
        return result

    async def spawn(
        self,
        command: str | Sequence[str],
        pty: bool = False,
        *,
        cwd: str | PurePath | None = None,
        env: Mapping[str, str] | None = None,
        user: str | None = None,
        stdin: str | bytes | None = None,
        timeout: float | None = None,
        columns: int = 80,
        rows: int = 24,
        idempotency_key: str | None = None,
    ) -> AsyncProcess:
        """Starts a command once, and returns. The other options are those of `exec`.

        Args:
            pty: Give it a terminal of `columns` by `rows`. All output is then `stdout`, and the
                sandbox can pause for idleness while it runs.
            stdin: Its first input. Standard input stays open until `close_stdin`.
        """
        body = _process_calls.body(command, stdin, cwd=cwd, env=env, user=user, timeout=timeout)
        has_terminal = _arguments.boolean("pty", pty)
        body |= (
            {"pty": _process_calls.size(columns, rows)} if has_terminal else {"stdin_open": True}
        )
        start = _process_calls.start(self._handle.sandbox_id, body, idempotency_key)
        return self._process(await self._connection.send(start))

    async def process(self, process_id: str) -> AsyncProcess:
        """Finds a process that runs or has ended, also one that was started before a fork.

        Raises:
            NotFound: There is none.
        """
        found = self._process(process_id)
        await found.info()
        return found

    async def processes(self) -> list[AsyncProcess]:
        """Returns what `spawn` and `exec` have started and still runs, oldest first."""
        running = await self._connection.send(_process_calls.running(self._handle.sandbox_id))
        return [self._process(info.process_id) for info in running]

    def _process(self, process_id: str) -> AsyncProcess:
        return AsyncProcess(self._connection, self._handle.sandbox_id, process_id)

    async def _follow(
        self, start: Call[str], on_output: Callable[[OutputChunk], object]
    ) -> ExecResult:
        path = _process_calls.process_path(
            self._handle.sandbox_id, await self._connection.send(start)
        )
        reader = OutputReader()
        while True:
            call = _process_calls.output(path, reader.offset, start.idempotency_key)
            page = await self._connection.send(call)
            for chunk in reader.read(page):
                await runtime.notify(on_output, chunk)
            if page.exit is not None:
                return reader.result(page.exit)
