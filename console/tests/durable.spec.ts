import { expect } from "@playwright/test";
import { ask, byId, go, inspect, MARKUP, screen, test, type } from "./fixtures";

test("an evaluation is followed to its winner, and into the winner's terminal", async ({ page, tenant, context }) => {
  await tenant.create({ name: "source" });
  await tenant.exec("source", "echo 0 >answer; git init -q; git add .; git commit -qm first");
  await tenant.open(page, "/evaluations", true);
  await expect(page.getByText("No evaluations yet")).toBeVisible();
  const candidates = [
    { name: "quick", command: "echo 10 | tee answer" },
    { name: MARKUP, command: `echo '${MARKUP}' >&2; echo -1 >answer` },
    { name: "thorough", command: "until [ -e /tmp/go ]; do sleep 0.2; done; seq 20000; echo 99 >answer" },
  ];
  const body = { source: "source", candidates, judge: "[ $(cat answer) -gt 0 ] && echo judged", score: "cat answer" };
  const evaluation = (await tenant.api.POST("/v1/evaluations", { body })).data!;

  await go(page, evaluation.evaluation_id);
  const lane = (name: string) => page.getByRole("row", { name });
  await expect(lane("quick")).toContainText("passed");
  await expect(lane(MARKUP)).toContainText("failed");
  await expect(lane("thorough")).toContainText("running");
  await inspect(page, "race");
  const slow = await lane("thorough").getByRole("link").getAttribute("href");
  await tenant.exec(slow!.split("/")[3]!, "touch /tmp/go");

  await expect(page.getByRole("region", { name: "Winner" })).toContainText("thoroughThe winner, with a score of 99");
  await lane(MARKUP).getByRole("checkbox").check();
  await page.reload();
  await expect(page.getByRole("group", { name: "Diff of thorough" }).locator(".added")).toHaveText("+99");
  await expect(page.getByRole("group", { name: "Diff of quick" }).locator(".added")).toHaveText("+10");
  await expect(page.getByRole("group", { name: "Command of thorough" }), "output from an artifact").toContainText(
    "19999",
  );
  await expect(page.getByRole("group", { name: `Command of ${MARKUP}` })).toHaveText(MARKUP);
  await inspect(page, "winner");

  await test.step("the link to Temporal's UI names a workflow that it has", async () => {
    const link = new URL((await page.getByRole("link", { name: "View in Temporal" }).getAttribute("href"))!);
    expect(await (await context.request.get(link.href)).text()).toContain("<html");
    const described = await context.request.get(`${link.origin}/api/v1${link.pathname}`);
    expect(await described.text()).toContain("ramet.BestOfN");
  });

  await go(page, "Open the winner's terminal");
  await type(page, "echo answer-$(cat answer)");
  await expect(screen(page)).toContainText("answer-99");
  await go(page, "Evaluations");
  await expect(page.getByRole("row", { name: evaluation.evaluation_id })).toContainText("thorough");
  await inspect(page, "evaluations");
});

test("a run shows its steps and its recovery, and is forked from a step", async ({ page, tenant }) => {
  const run = (await tenant.api.POST("/v1/runs", { params: { query: { wait: 300 } }, body: { run_id: "fix-4711" } }))
    .data!;
  const step = (key: string, command: string) =>
    tenant.api.POST("/v1/runs/{id}/steps", { ...byId(run.run_id), body: { key, command } });
  await step("prepare", "echo one >state");
  await tenant.open(page, "/runs");
  await expect(page.getByRole("row", { name: "fix-4711" })).toContainText("running");
  await inspect(page, "runs");
  await go(page, "fix-4711");

  await expect(tenant.exec(run.sandbox_id!, "echo b >/proc/sysrq-trigger; sleep 600")).rejects.toThrow();
  await expect(page.getByText("Lost its VM, and recovered from the checkpoint after prepare")).toBeVisible();
  await step("test", `echo two >state; echo '${MARKUP}'; exit 3`);
  await tenant.api.POST("/v1/runs/{id}/finish", byId(run.run_id));
  await expect(page.getByRole("listitem")).toHaveText([
    /^Started/,
    /^prepare.*exit 0/,
    /^Lost its VM/,
    /^test.*exit 3/,
    /^finished/,
  ]);
  await page.getByRole("button", { name: "test", exact: true }).click();
  await expect(page.getByRole("group", { name: "test: stdout" })).toHaveText(MARKUP);
  await inspect(page, "run");

  await ask(page, "Fork from here after prepare", "Start", { Name: "debugger" });
  await expect(page.getByRole("treeitem", { name: "debugger", level: 3 })).toBeVisible();
  expect(await tenant.exec("debugger", "cat state")).toBe("one\n");
});

test("a template is built with its log in view", async ({ page, tenant, expectedErrors }) => {
  expectedErrors.push(/status of 400 .*\/v1\/template-builds/);
  await tenant.open(page, "/templates");
  await page.getByRole("button", { name: "Build a template" }).click();
  await page.getByLabel("Name").fill("greeter");
  await page.getByLabel("Dockerfile").fill("FROM ramet:base\nONBUILD RUN true");
  await page.getByRole("button", { name: "Build", exact: true }).click();
  await expect(page.getByRole("alert")).toContainText("ONBUILD");
  await page.getByLabel("Dockerfile").fill("FROM ramet:base\nRUN echo built-$((6 * 7))");
  await page.getByRole("button", { name: "Build", exact: true }).click();

  await expect(page.getByRole("group", { name: "Build log" })).toContainText("built-42");
  await expect(page.locator(".badge")).toHaveText("succeeded");
  await inspect(page, "build");
  await go(page, "Templates");
  await expect(page.getByRole("button", { name: "New sandbox from greeter" })).toBeVisible();
  await inspect(page, "templates");
  await ask(page, "Delete greeter", "Delete");
  await expect(page.getByRole("button", { name: "New sandbox from greeter" })).toBeHidden();
});
