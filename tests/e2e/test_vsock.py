"""The agent's link on vsock. QEMU has none here, so a second agent is dialled inside the guest."""

from pathlib import Path

from guest import sh
from stack import TIME_SCALE

DIALLER = """
import socket, subprocess
from agent_link import AgentLink, frame

def dial():
    connection = socket.socket(socket.AF_VSOCK, socket.SOCK_STREAM)
    connection.connect((1, 5000))
    return connection

agent = subprocess.Popen(["/proc/1/exe", "--listen", "vsock:5000"], stderr=subprocess.PIPE)
assert b"listening" in agent.stderr.readline()

first = dial()
process = AgentLink(first).start(["seq", "100000"])
# As after a snapshot: the connection is cut within a fragment, and is never closed.
first.sendall(frame(bytes(9000))[:5000])
print(AgentLink(dial()).finish(process).decode(), end="")
agent.kill()
"""


def test_output_is_whole_after_a_connection_is_cut(client):
    sandbox = client.sandbox(template="python")
    sandbox.write_file("agent_link.py", Path(__file__).with_name("agent_link.py").read_bytes())

    printed = sh(sandbox, ["python", "-c", DIALLER], timeout=120 * TIME_SCALE)

    assert printed.split() == [str(number + 1) for number in range(100_000)]
