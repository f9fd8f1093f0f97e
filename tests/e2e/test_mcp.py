"""`ramet mcp`, driven by the protocol's own client."""

import asyncio
import base64
import json

from terminal import PROGRAM, Cli


def test_an_agent_edits_forks_rolls_back_and_picks_the_best(stack, client):
    # The emulated host lacks the package, and collects this file.
    from mcp import Client, StdioServerParameters

    async def work(agent):
        async def answer(tool, **arguments):
            result = await agent.call_tool(tool, {"sandbox": "mine", **arguments})
            return result.is_error, result.content[0].text

        async def call(tool, **arguments):
            is_error, text = await answer(tool, **arguments)
            assert not is_error, text
            return json.loads(text) if text.startswith("{") else text

        tools = {tool.name: tool for tool in (await agent.list_tools()).tools}
        assert all(tool.description for tool in tools.values())
        assert tools["exec"].input_schema["required"] == ["sandbox", "command"]

        await agent.call_tool("create_sandbox", {"name": "mine"})
        await call("write_file", path="n", content="1\n1\né\n")
        saved = await call("snapshot")
        is_error, text = await answer("edit_file", path="n", old="1", new="2")
        assert (is_error, "2 times" in text) == (True, True)
        await call("edit_file", path="n", old="é", new="3")
        (fork,) = (await call("fork"))["sandbox_ids"]
        await call("rollback", **saved)
        assert await call("read_file", path="n", first_line=3) == "é\n"
        ended = await call("exec", sandbox=fork, command="tail -1 n; seq 99999 >&2; exit 2")
        assert (ended["exit_code"], ended["stdout"]) == (2, "3\n")
        assert len(ended["stderr"]) < 31_000
        assert ended["stderr"].endswith("99999\n")
        assert (await call("list_files"))["entries"] == [{"name": "n", "type": "file", "size": 7}]

        tries = [{"name": name, "files": {"n": name}} for name in ("4", "8", "x")]
        best = await call("best_of", candidates=tries, judge="grep -q '[0-9]' n", score="cat n")
        assert [it["status"] for it in best["candidates"]] == ["passed", "passed", "failed"]
        assert client.get(best["candidates"][0]["sandbox_id"]).read_file("n") == b"8"

        await call("destroy")
        is_error, text = await answer("exec", command="true")
        assert (is_error, "sandbox_not_found" in text) == (True, True)
        assert fork in (await agent.call_tool("list_sandboxes")).content[0].text

    async def connect():
        server = StdioServerParameters(command=PROGRAM, args=["mcp"], env=Cli(stack).environment)
        async with Client(server) as agent:
            await work(agent)

    asyncio.run(connect())


def test_an_agent_runs_code_and_sees_its_images(stack):
    from mcp import Client, StdioServerParameters

    code = "print('hi'); display({'image/png': b'pixels', 'text/plain': 'plot'}, raw=True); 1 / 0"

    async def work():
        server = StdioServerParameters(command=PROGRAM, args=["mcp"], env=Cli(stack).environment)
        async with Client(server) as agent:
            await agent.call_tool("create_sandbox", {"template": "python", "name": "mine"})
            return await agent.call_tool("run_code", {"sandbox": "mine", "code": code})

    report, image = asyncio.run(work()).content
    said = json.loads(report.text)
    assert (said["stdout"], said["results"]) == ("hi\n", "plot")
    assert "ZeroDivisionError: division by zero" in said["error"]
    assert (image.mime_type, base64.b64decode(image.data)) == ("image/png", b"pixels")
