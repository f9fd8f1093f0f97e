// ../test_clients.py starts this suite.
import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { Sandbox as Interpreter } from "@e2b/code-interpreter";
import { CommandExitError, FileNotFoundError, NotFoundError, Sandbox, TimeoutError } from "e2b";

// Without these the client would turn to its makers' service.
for (const name of ["E2B_API_URL", "E2B_SANDBOX_URL"]) {
  assert.match(process.env[name] ?? "", /^http:\/\/127\.0\.0\.1:/, `${name} must name a local server`);
}

const patienceMs = 120_000 * Number(process.env.RAMET_TEST_TIME_SCALE ?? 1);

async function eventually(condition) {
  const deadline = Date.now() + patienceMs;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, "The condition never held.");
    await setTimeout(100);
  }
}

function visit(host) {
  return new Promise((resolve, reject) => {
    const options = { host: "127.0.0.1", port: host.split(":")[1], headers: { host }, agent: false };
    http.get(options, (answer) => resolve(text(answer))).on("error", reject);
  });
}

const metadata = { run: randomUUID(), "a b&c": "100% é+=?" };
let sandbox;
before(async () => {
  sandbox = await Interpreter.create({ metadata, envs: { GREETING: "hello" }, timeoutMs: 3_000_000 });
});
after(() => sandbox.kill());

test("fork, list, pause, resume and timeout", async () => {
  await sandbox.files.write("note", "parent");
  const [child] = await sandbox.fork();
  assert.deepEqual([await child.pause(), await child.pause(), await child.isRunning()], [true, false, false]);

  const pages = Sandbox.list({ query: { metadata, state: ["running", "paused"] }, limit: 1 });
  const listed = [...(await pages.nextItems()), ...(await pages.nextItems())];
  assert.equal(pages.hasNext, false);
  assert.deepEqual(
    listed.map((each) => [each.sandboxId, each.state, each.metadata]),
    [
      [child.sandboxId, "paused", metadata],
      [sandbox.sandboxId, "running", metadata],
    ],
  );

  const resumed = await Sandbox.connect(child.sandboxId);
  assert.equal(await resumed.files.read("note"), "parent");
  await resumed.setTimeout(1000);
  await eventually(async () => !(await resumed.isRunning()));
  await assert.rejects(resumed.getInfo(), NotFoundError);
  await assert.rejects(resumed.commands.run("true"), TimeoutError);
  assert.equal(await resumed.kill(), false);
});

test("snapshots", async () => {
  await sandbox.files.write("stage", "saved");
  const { snapshotId } = await sandbox.createSnapshot();
  assert.deepEqual(await sandbox.listSnapshots().nextItems(), [{ snapshotId, names: [] }]);
  const restored = await Sandbox.create(snapshotId);
  assert.equal(await restored.files.read("stage"), "saved");
  assert.equal(await restored.kill(), true);
  assert.deepEqual([await Sandbox.deleteSnapshot(snapshotId), await Sandbox.deleteSnapshot(snapshotId)], [true, false]);
});

test("commands", async () => {
  const result = await sandbox.commands.run("echo $GREETING $USER; echo oops >&2");
  assert.deepEqual([result.stdout, result.stderr, result.exitCode], ["hello user\n", "oops\n", 0]);
  await assert.rejects(sandbox.commands.run("exit 3"), { exitCode: 3 });

  const reader = await sandbox.commands.run("cat", { background: true, stdin: true });
  assert.deepEqual((await sandbox.commands.list()).map((each) => each.pid), [reader.pid]);
  await reader.disconnect();
  const again = await sandbox.commands.connect(reader.pid);
  await sandbox.commands.sendStdin(reader.pid, "typed");
  await sandbox.commands.closeStdin(reader.pid);
  assert.equal((await again.wait()).stdout, "typed");

  const sleeper = await sandbox.commands.run("sleep 1000", { background: true });
  assert.equal(await sleeper.kill(), true);
  await assert.rejects(sleeper.wait(), CommandExitError);
  assert.equal(await sleeper.kill(), false);
});

test("a terminal", async () => {
  const shown = [];
  const terminal = await sandbox.pty.create({ cols: 80, rows: 24, onData: (data) => shown.push(data) });
  await sandbox.pty.resize(terminal.pid, { cols: 101, rows: 31 });
  await sandbox.pty.sendInput(terminal.pid, Buffer.from("stty size; exit\n"));
  await terminal.wait();
  assert.match(Buffer.concat(shown).toString(), /31 101/);
});

test("files and a watch", async () => {
  const { files } = sandbox;
  assert.deepEqual([await files.makeDir("tree"), await files.makeDir("tree")], [true, false]);
  const events = [];
  const watch = await files.watchDir("tree", (event) => events.push(`${event.type} ${event.name}`));
  const data = randomBytes(1_500_000);
  await files.write([
    { path: "tree/é", data: "" },
    { path: "tree/large", data: new Blob([data]) },
  ]);
  await eventually(() => events.includes("create large"));
  await watch.stop();
  assert.equal(await files.read("tree/é"), "");
  assert.ok(data.equals(await files.read("tree/large", { format: "bytes" })));
  await files.write("tree/packed", new Blob(["streamed"]).stream(), { gzip: true });
  await files.rename("tree/packed", "tree/moved");
  assert.deepEqual(
    (await files.list("tree")).map((each) => [each.name, each.size, each.owner]),
    [
      ["large", data.length, "user"],
      ["moved", 8, "user"],
      ["é", 0, "user"],
    ],
  );
  await files.remove("tree");
  await assert.rejects(files.read("tree/moved"), FileNotFoundError);
});

test("code, and a host for its server", async () => {
  const printed = [];
  const serve = `import socket, threading
server = socket.create_server(("127.0.0.1", 8000))
def answer():
    with server.accept()[0] as client:
        client.recv(65536)
        client.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\nserved")
threading.Thread(target=answer).start()
print("up")
6 * 7`;
  const run = await sandbox.runCode(serve, { timeoutMs: patienceMs, onStdout: ({ line }) => printed.push(line) });
  assert.deepEqual([run.text, printed.join("")], ["42", "up\n"]);
  assert.equal(await visit(sandbox.getHost(8000)), "served");
  await assert.rejects(sandbox.runCode("import time; time.sleep(1000)", { timeoutMs: 500 }), TimeoutError);
  assert.equal((await sandbox.runCode("server.family.name")).text, "'AF_INET'");
  await sandbox.restartCodeContext("default");
  assert.equal((await sandbox.runCode("server", { timeoutMs: patienceMs })).error.name, "NameError");
});

test("what is unsupported says so", async () => {
  await assert.rejects(sandbox.getMetrics(), /Ramet does not support/);
});
