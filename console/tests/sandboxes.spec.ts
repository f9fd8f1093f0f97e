import { readFile } from "node:fs/promises";
import { expect, type Page } from "@playwright/test";
import { ask, byId, go, inspect, MARKUP, screen, test, type } from "./fixtures";

/** How many MiB of the map are drawn in a state, from the heights of its cells' fills. */
async function drawnMib(page: Page, state: "written" | "spilled") {
  const path = (await page.locator(`.memory-grid .${state}`).getAttribute("d")) ?? "";
  const cells = [...path.matchAll(/v-([\d.]+)/g)].reduce((sum, [, height]) => sum + Number(height) / 8, 0);
  return (cells * 512) / 2048;
}

test("a sandbox is made, typed in and forked, and its child's pages turn gold", async ({ page, tenant }) => {
  await tenant.open(page, "/sandboxes");
  await expect(page.getByText("No sandboxes yet")).toBeVisible();
  await inspect(page, "sandboxes-empty");

  await page.getByRole("button", { name: "New sandbox" }).click();
  await page.getByLabel("Name").fill("not a name");
  await page.getByLabel("Labels").fill("nonsense");
  await page.getByRole("button", { name: "Create" }).click();
  await expect(page.getByRole("alert")).toContainText("A label must be key=value");
  await inspect(page, "new-sandbox");
  await page.keyboard.press("Escape");
  await ask(page, "New sandbox", "Create", { Name: "parent", Labels: `note=${MARKUP}` });
  await expect(page.getByText(`note=${MARKUP}`)).toBeVisible();

  await test.step("the terminal, with its styles, works under the policy", async () => {
    await type(
      page,
      String.raw`kept=$((6 * 7)); printf '\e[38;2;255;200;100mhue-%s\e[32m green-%s\e[0m\n' $kept $kept`,
    );
    await expect(screen(page).getByText("hue-42")).toHaveCSS("color", "rgb(255, 200, 100)");
    await expect(screen(page).getByText("green-42")).toHaveCSS("color", "rgb(98, 209, 156)");
    await page.keyboard.type("echo typed-$kept\n");
    await expect(screen(page)).toContainText("typed-42");
    await inspect(page, "terminal");
    await page.keyboard.press("Control+.");
    await page.keyboard.press("Tab");
    await expect(page.getByLabel("Screen reader")).toBeFocused();
  });

  await ask(page, "Fork", "Fork", { Name: "child" });
  await expect(page.getByRole("treeitem", { name: "parent", level: 1, expanded: true })).toBeVisible();
  await expect(page.getByRole("treeitem", { name: "child", level: 2, selected: true })).toContainText("running");
  await inspect(page, "tree");

  await go(page, "Open");
  await go(page, "Memory");
  await expect(page.locator(".memory-grid .shared")).toHaveCSS("fill", "none");
  await expect(page.locator(".memory-grid .shared")).toHaveAttribute("d", /^M/);
  await expect(page.locator(".memory-grid .written")).toHaveCSS("fill", "rgb(233, 168, 18)");
  const before = await drawnMib(page, "written");
  expect(before).toBeLessThan(32);
  await go(page, "Terminal");
  await type(page, "yes | head -c 64M >/dev/shm/written; echo inherited-$kept");
  await expect(screen(page)).toContainText("inherited-42");
  await go(page, "Memory");
  await expect.poll(() => drawnMib(page, "written")).toBeGreaterThan(60);
  await inspect(page, "memory");
  const parent = (await tenant.api.GET("/v1/sandboxes/{id}/memory-map", byId("parent"))).data!;
  expect(parent.private_pages.reduce((sum, pages) => sum + pages) * parent.page_bytes).toBeLessThan(32 << 20);

  await test.step("after a pause, the pages that are still on disk are dim", async () => {
    await go(page, "Lineage");
    await page.getByRole("button", { name: "Close" }).click();
    await tenant.api.POST("/v1/sandboxes/{id}/pause", byId("child"));
    await page.getByRole("treeitem", { name: /child.*paused/ }).dblclick();
    await expect(page.getByText("This sandbox is paused")).toBeVisible();
    await go(page, "Memory");
    await inspect(page, "paused");
    await page.getByRole("button", { name: "Resume" }).last().click();
    await expect.poll(() => drawnMib(page, "spilled")).toBeGreaterThan(16);
    await inspect(page, "memory-spilled");
  });
});

test("the tree snapshots, restores, pauses and destroys, and keeps a destroyed ancestor", async ({
  page,
  tenant,
  expectedErrors,
}) => {
  // The selection's map is asked for until the list has noticed that its VM is gone.
  expectedErrors.push(/status of (404|409) .*\/memory-map/);
  await tenant.create({ name: "root", labels: { team: "search" } });
  await tenant.open(page, "/sandboxes");
  const node = (name: string) => page.getByRole("treeitem", { name: new RegExp(`^${name}`) });

  await node("root").click();
  await ask(page, "Snapshot", "Take snapshot", { Name: MARKUP });
  await page.getByRole("treeitem", { name: MARKUP, level: 2 }).click();
  await ask(page, "Restore", "Start", { Name: "restored" });
  await expect(node("restored")).toHaveAttribute("aria-level", "3");
  await page.getByRole("button", { name: "Pause" }).click();
  await expect(node("restored")).toContainText("paused");
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(node("restored")).toContainText("running");

  await node("root").click();
  await ask(page, "Destroy", "Destroy");
  await expect(node("root")).toContainText("destroyed");
  await expect(node("restored")).toHaveAttribute("aria-level", "3");

  await page.getByRole("button", { name: "List" }).click();
  await page.keyboard.press("/");
  await page.keyboard.type("team=search rest");
  await page.reload();
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText([/^restored/]);
  await inspect(page, "list");
  await page.getByRole("searchbox").fill("nothing like it");
  await expect(page.getByText("No sandbox matches")).toBeVisible();
});

const SERVER = String.raw`
use IO::Socket::INET;
$| = 1;
$server = IO::Socket::INET->new(LocalPort => 8000, Listen => 9, ReuseAddr => 1) or die;
print "listening\n";
while ($client = $server->accept) {
  while (<$client>) { last if /^\r?$/ }
  print $client "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<h1></h1><script>
    let reach = 'open'; try { top.sessionStorage.length } catch { reach = 'closed' }
    document.querySelector('h1').textContent = 'The console is ' + reach + ' to this page'</script>";
  close $client;
}`;

test("a sandbox's files, processes, preview and network are shown and changed", async ({ page, tenant, context }) => {
  const { sandbox_id: id } = await tenant.create({ name: "web" });
  await tenant.exec(id, `mkdir src; ln -s src link; echo '${MARKUP}' >'src/${MARKUP}'`);
  await tenant.open(page, "/sandboxes/web/files");

  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "serve.pl", mimeType: "text/plain", buffer: Buffer.from(SERVER) });
  await page.getByRole("button", { name: "serve.pl", exact: true }).click();
  await expect(page.getByRole("group", { name: "serve.pl" })).toContainText("IO::Socket::INET");
  await inspect(page, "files");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download" }).click(),
  ]);
  expect(await readFile(await download.path(), "utf8")).toBe(SERVER);
  await page.getByRole("button", { name: "link", exact: true }).click();
  await page.getByRole("button", { name: MARKUP, exact: true }).click();
  await expect(page.getByRole("group", { name: MARKUP })).toHaveText(MARKUP);
  await ask(page, `Delete ${MARKUP}`, "Delete");
  await expect(page.getByText("This folder is empty")).toBeVisible();

  await tenant.api.POST("/v1/sandboxes/{id}/processes", { ...byId(id), body: { command: ["perl", "serve.pl"] } });
  await go(page, "Processes");
  await page.getByRole("button", { name: "perl serve.pl" }).click();
  await expect(page.getByRole("group", { name: "Latest output" })).toHaveText("listening");
  await inspect(page, "processes");

  await go(page, "Previews");
  await ask(page, "Expose a port", "Expose", { Port: "8000" });
  await expect(page.frameLocator("iframe").getByRole("heading")).toHaveText("The console is closed to this page");
  await inspect(page, "previews");
  const [tab] = await Promise.all([context.waitForEvent("page"), go(page, "Open")]);
  await expect(tab.getByRole("heading")).toBeVisible();
  await tab.close();
  await ask(page, "Unexpose", "Unexpose");
  await expect(page.getByText("No port is exposed")).toBeVisible();
  await expect(page.getByText("every port of this sandbox")).toBeHidden();

  await go(page, "Network");
  await page.getByRole("button", { name: "Edit policy" }).click();
  await page.getByLabel("The sandbox may reach").selectOption("list");
  await page.getByLabel("Rules", { exact: true }).fill("allowed.test");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(page.getByRole("definition").first()).toHaveText("allowed.test");
  await tenant.exec(id, "! getent hosts refused.test");
  await expect(page.getByRole("row", { name: "refused.test" }).first()).toContainText("not allowed");
  await inspect(page, "network");

  await go(page, "Processes");
  await page.getByRole("button", { name: "Stop process" }).click();
  await page.getByRole("button", { name: "Send signal" }).click();
  await expect(page.getByText("Nothing is running")).toBeVisible();
});

test("a change is shown though the view's first answer, from before it, is still on its way", async ({
  page,
  tenant,
}) => {
  const { sandbox_id: id } = await tenant.create({});
  let deliver: (() => Promise<void>) | undefined;
  await page.route(
    "**/files/entries?*",
    async (route) => {
      const response = await route.fetch();
      deliver = () => route.fulfill({ response });
    },
    { times: 1 },
  );
  await tenant.open(page, `/sandboxes/${id}/files`);
  await expect.poll(() => deliver).toBeDefined();

  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "late.txt", mimeType: "text/plain", buffer: Buffer.from("late") });
  await expect(page.getByText("Uploaded late.txt.")).toBeVisible();
  await deliver?.();

  await expect(page.getByRole("button", { name: "late.txt", exact: true })).toBeVisible();
});

test("a sandbox made through E2B's API says that every port is open, until they are closed", async ({
  page,
  tenant,
  request,
}) => {
  const sandboxes = `${process.env.RAMET_URL}/e2b/sandboxes`;
  const headers = { "X-API-Key": tenant.key.replace("ramet_", "e2b_") };
  const made = await request.post(sandboxes, { headers, data: { templateID: "base" }, timeout: 0 });
  const { sandboxID: id } = (await made.json()) as { sandboxID: string };
  await tenant.open(page, `/sandboxes/${id}/previews`);
  await expect(page.getByRole("alert")).toContainText("every port of this sandbox is open to anyone");
  await inspect(page, "previews-e2b");

  await request.put(`${sandboxes}/${id}/network`, { headers, data: { allowPublicTraffic: false } });
  await expect(page.getByText("every port of this sandbox also has a private host")).toBeVisible();
  await expect(page.getByRole("alert")).toBeHidden();
});

test("the terminal comes back after a break with every line once, and says when its shell has exited", async ({
  page,
  tenant,
}) => {
  await tenant.create({ name: "shell" });
  const cuts: (() => Promise<void>)[] = [];
  await page.routeWebSocket(/\/terminal/, (socket) => {
    socket.connectToServer();
    cuts.push(() => socket.close());
  });
  await tenant.open(page, "/sandboxes/shell");
  await type(page, "echo line-$((1)); until [ -e go ]; do sleep 0.1; done; echo line-$((2))");
  await expect(screen(page)).toContainText("line-1");
  await cuts[0]?.();
  await tenant.exec("shell", "touch go");
  await expect(screen(page)).toContainText("line-2");
  expect((await screen(page).innerText()).match(/line-\d/g)).toEqual(["line-1", "line-2"]);
  expect(cuts).toHaveLength(2);

  await type(page, "exit 3");
  await expect(page.getByText("The shell exited with 3.")).toBeVisible();
  await page.getByRole("button", { name: "Connect again" }).click();
  await type(page, "echo again-$((3))");
  await expect(screen(page)).toContainText("again-3");
});
