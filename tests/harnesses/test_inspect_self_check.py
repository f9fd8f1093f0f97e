"""Inspect's own checks of a sandbox provider, all of them, and what they leave open."""

import pytest
from inspect_ai.util import (
    OutputLimitExceededError,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
)
from inspect_ai.util._sandbox.self_check import *  # noqa: F403

from ramet.inspect_ai import RametConfig
from ramet.inspect_ai import RametSandboxEnvironment as Provider

pytestmark = pytest.mark.anyio

# The checks give adduser 10 s, which Debian's, in Perl, can miss under emulation.
QUICK_ADDUSER = """
cat >/usr/local/sbin/adduser <<'END'
#!/bin/sh
for name; do :; done
exec useradd "$name"
END
chmod +x /usr/local/sbin/adduser
"""


@pytest.fixture(scope="module")
async def config(stack):
    # Three checks expect a file's mode to stop the default user, so that cannot be root.
    config = RametConfig(template="base", user="user", setup=QUICK_ADDUSER, setup_user="root")
    await Provider.task_init("self-check", config)
    yield config
    await Provider.task_cleanup("self-check", config, cleanup=True)


@pytest.fixture(scope="module")
async def sandbox_env(config):
    return (await Provider.sample_init("self-check", config, {}))["default"]


async def test_a_file_of_several_pieces_keeps_their_order(sandbox_env):
    data = b"".join(number.to_bytes(4) * 1024 for number in range(2100))
    await sandbox_env.write_file("-", data)
    assert await sandbox_env.read_file("-", text=False) == data


async def test_a_write_keeps_the_mode_and_follows_a_symlink(sandbox_env):
    await sandbox_env.exec(["sh", "-c", "touch tool && chmod 750 tool && ln -s tool link"])
    await sandbox_env.write_file("link", "a\r\nb")
    assert await sandbox_env.read_file("tool") == "a\r\nb"
    assert (await sandbox_env.exec(["stat", "-c", "%a %U", "tool"])).stdout == "750 user\n"
    with pytest.raises(NotADirectoryError):
        await sandbox_env.write_file("tool/inner", "")


async def test_large_variables_and_input_arrive_together_and_leave_no_script(sandbox_env):
    value = "it's $HOME\n" * 9000
    script = 'printf %s "$BIG"; cat; find /tmp -name "ramet-command-*"'
    result = await sandbox_env.exec(["sh", "-c", script], input="!", env={"BIG": value})
    assert result.stdout == f"{value}!"


async def test_a_command_may_leave_large_input_unread(sandbox_env):
    result = await sandbox_env.exec(["head", "-c", "3"], input="x" * (4 << 20))
    assert (result.returncode, result.stdout) == (0, "xxx")


async def test_output_that_the_server_cut_is_an_error(sandbox_env):
    with pytest.raises(OutputLimitExceededError):
        await sandbox_env.exec(["head", "-c", "17M", "/dev/zero"])


async def test_a_timeout_has_its_reason(sandbox_env):
    with pytest.raises(SandboxTimeoutError) as raised:
        await sandbox_env.exec(["sleep", "600"], timeout=1)
    assert raised.value.reason == "command"


async def test_a_bad_command_is_a_result_that_names_the_cause(sandbox_env):
    missing = await sandbox_env.exec(["no-such-program"])
    assert missing.returncode == 127
    lost = await sandbox_env.exec(["true"], cwd="no-such-folder")
    assert not lost.success
    assert "no-such-folder" in lost.stderr
    assert "NUL" in (await sandbox_env.exec(["echo", "\0"])).stderr
    with pytest.raises(SandboxUserUnsupportedError, match="stranger"):
        await sandbox_env.read_file("/etc/passwd", user="stranger")


async def test_a_sandbox_that_is_gone_is_unavailable(config):
    environments = await Provider.sample_init("self-check", config, {})
    await Provider.sample_cleanup("self-check", config, environments, interrupted=False)
    with pytest.raises(SandboxUnavailableError):
        await environments["default"].exec(["true"])
