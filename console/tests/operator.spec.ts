import { expect } from "@playwright/test";
import { ask, byId, go, inspect, MARKUP, operator, OPERATOR_KEY, test } from "./fixtures";

test("usage is the tenant's, and hosts and savings need the operator's key", async ({
  page,
  tenant,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 403 .*\/v1\/admin\/temporal/);
  await operator.PUT("/v1/admin/tenants/{tenant_id}/quota", {
    params: { path: { tenant_id: tenant.id } },
    body: { vcpus: 8 },
  });
  await tenant.create({ name: "parent", labels: { team: "search" } });
  await tenant.exec("parent", "head -c 8M /dev/urandom >/dev/shm/shared");
  await tenant.api.POST("/v1/sandboxes/{id}/forks", { ...byId("parent"), body: { name: "child" } });
  for (const id of ["parent", "child"]) {
    await tenant.api.POST("/v1/sandboxes/{id}/snapshots", { ...byId(id), body: {} });
  }

  await tenant.open(page, "/usage?range=hour&label=team");
  await expect(page.getByRole("meter", { name: "vCPUs" })).toHaveAttribute("aria-valuenow", "25");
  await expect(page.locator(".chart").first().locator("strong")).toHaveText(/[1-9][\d.]* vCPU-(seconds|minutes)/);
  await expect(page.getByRole("row", { name: "search" })).toBeVisible();
  await inspect(page, "usage");

  await go(page, "Hosts");
  await expect(page.getByRole("link", { name: "Temporal" })).toBeHidden();
  await page.getByLabel("Operator key").fill(tenant.key);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("only the operator's key");
  await inspect(page, "locked");
  await page.getByLabel("Operator key").fill(OPERATOR_KEY);
  await page.keyboard.press("Enter");

  for (const label of ["Saved by shared pages", "Saved by deduplication"]) {
    const figure = page.locator(".stat", { hasText: label }).locator("strong");
    await expect(figure).toContainText("MiB");
    expect(parseFloat(await figure.innerText()), label).toBeGreaterThanOrEqual(8);
  }
  await expect(page.getByRole("meter", { name: "Memory in use" })).toBeVisible();
  await inspect(page, "hosts");
});

test("a key is made, signs in, and signs its holder out when it is revoked", async ({
  page,
  tenant,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 401/);
  await tenant.open(page, "/keys", true);
  await ask(page, "New key", "Create", { Name: MARKUP });
  const key = await page.getByText(/^ramet_[0-9a-f]{48}$/).innerText();
  await expect(page.getByRole("row", { name: MARKUP })).toContainText("active");
  await inspect(page, "keys");

  page.once("dialog", (dialog) => void dialog.accept());
  await page.goto(`/console/keys#api_key=${key}&operator_key=${OPERATOR_KEY}`);
  await expect(page.getByText(key)).toBeHidden();
  await ask(page, `Revoke ${MARKUP}`, "Revoke");
  await expect(page.getByRole("alert")).toContainText("expired or was revoked");
});
