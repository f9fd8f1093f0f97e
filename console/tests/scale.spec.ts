import { expect } from "@playwright/test";
import type { Sandbox, Snapshot } from "../src/api/types";
import { matcher, nodesOf, treeRows } from "../src/sandboxes/lineage";
import { go, test } from "./fixtures";

// No test machine runs 1,000 emulated VMs, so here alone the list is made up.
const SHAPE = { state: "paused", template: "base", vcpus: 1, memory_mib: 512, vmm: "qemu", labels: {} };
const at = (second: number) => new Date(second * 1000).toISOString();
const sandbox = (index: number, more: Partial<Sandbox>) =>
  ({ ...SHAPE, sandbox_id: `sb${index}`, name: `box-${index}`, created_at: at(index), ...more }) as Sandbox;
const family = (size: number, parentOf: (index: number) => number) =>
  Array.from({ length: size }, (_, index) => sandbox(index, { parent_id: index ? `sb${parentOf(index)}` : null }));

test("a tree of 1,000 draws only what is in sight, and answers the keyboard at once", async ({ page, tenant }) => {
  const sandboxes = family(1000, (index) => Math.floor((index - 1) / 3));
  await page.route("**/v1/sandboxes?*", (route) => route.fulfill({ json: { sandboxes, next_cursor: null } }));
  await tenant.open(page, "/sandboxes");
  const items = page.getByRole("treeitem");
  await expect(items.first()).toContainText("box-0");
  expect(await items.count()).toBeLessThan(40);

  // The main thread's processor time, which a busy machine does not stretch as it does the clock's.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busyMs = async () =>
    1000 * (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")!.value;
  const costs: Record<string, number> = {};
  const measure = async (name: string, act: () => Promise<void>, shown: string) => {
    const before = await busyMs();
    await act();
    await page.locator(shown).waitFor();
    costs[name] = Math.round((await busyMs()) - before);
  };

  await page.getByRole("tree").focus();
  await measure("end", () => page.keyboard.press("End"), "#row-sb363[aria-selected=true]");
  await measure("home", () => page.keyboard.press("Home"), "#row-sb0[aria-selected=true]");
  await measure("collapse", () => page.keyboard.press("ArrowLeft"), "#row-sb0[aria-expanded=false]");
  await expect(items).toHaveCount(1);
  await measure("expand", () => page.keyboard.press("ArrowRight"), "#row-sb1");
  await measure("search", () => page.locator("[type=search]").fill("box-999"), "#row-sb999");
  await expect(items).toHaveCount(7);
  await go(page, "Runs");
  await measure("switch", () => page.locator("nav a").first().click(), "#row-sb1");

  console.log(`Milliseconds of the main thread: ${JSON.stringify(costs)}`);
  expect(Math.max(...Object.values(costs))).toBeLessThan(500);
});

test("a chain of any depth and a rollback to a later snapshot both make a tree", () => {
  const rowsOf = (sandboxes: Sandbox[], snapshots: Snapshot[] = []) =>
    treeRows(nodesOf({ sandboxes, snapshots, ancestors: [] }), matcher("", ""), new Set());

  const deepest = rowsOf(family(10_000, (index) => index - 1)).at(-1);
  expect([deepest?.depth, deepest?.lines.length]).toEqual([9999, 10]);

  const own = { snapshot_id: "sn1", sandbox_id: "sb0", created_at: at(1) } as Snapshot;
  const rows = rowsOf([sandbox(0, { snapshot_id: "sn1" }), sandbox(2, { snapshot_id: "sn1" })], [own]);
  expect(rows.map((row) => `${row.depth} ${row.node.id}`)).toEqual(["0 sb0", "1 sn1", "2 sb2"]);
});
