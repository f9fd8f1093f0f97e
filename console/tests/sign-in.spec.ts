import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { expect, type Page } from "@playwright/test";
import { go, HOME, inspect, OPERATOR_KEY, test } from "./fixtures";
import { startProvider, TOKEN_SECONDS } from "./provider";

const heading = (page: Page) => page.getByRole("heading", { level: 1 });

test("the server's link opens everything, and its keys reach neither the address bar nor a log", async ({
  page,
  context,
}) => {
  const link = execFileSync(process.env.RAMET_SERVER!, ["console"], { encoding: "utf8" }).trim();
  await page.goto(link);
  await expect(heading(page)).toHaveText("Sandboxes");
  await expect(page).toHaveURL("/console/sandboxes");
  await go(page, "API keys");
  await expect(page.getByRole("row", { name: "bootstrap" })).toBeVisible();
  await page.goBack();
  await expect(page).toHaveURL("/console/sandboxes");

  const apiKey = new URLSearchParams(new URL(link).hash.slice(1)).get("api_key")!;
  const logs = readdirSync(`${HOME}/logs`).map((name) => readFileSync(`${HOME}/logs/${name}`, "utf8"));
  expect(logs.length).toBeGreaterThan(2);
  expect(logs.some((log) => log.includes(apiKey) || log.includes(OPERATOR_KEY))).toBe(false);
  expect(await context.cookies()).toEqual([]);

  const bookmark = await context.newPage();
  await bookmark.goto("/console/keys");
  await expect(bookmark.getByRole("row", { name: "bootstrap" })).toBeVisible();
  await bookmark.getByRole("button", { name: "Sign out" }).click();
  await expect(heading(page)).toHaveText("Sign in to Ramet");
  await page.reload();
  await expect(heading(page)).toHaveText("Sign in to Ramet");
});

test("a link with another key changes nothing unless it is accepted", async ({ page, tenant }) => {
  await tenant.open(page, "/sandboxes");
  await expect(heading(page)).toHaveText("Sandboxes");
  const asked = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await page.goto(`/console/keys#api_key=ramet_${"0".repeat(48)}`);
  await asked;
  await expect(page.getByText(tenant.id).first()).toBeVisible();
});

test("a key signs in at a bookmark, after a wrong one was refused", async ({ page, tenant, expectedErrors }) => {
  expectedErrors.push(/status of 401 .*\/v1\/tenant/, /status of 404 .*\/v1\/runs\/gone/);
  await page.goto("/console/runs/gone");
  for (const [key, refusal] of [
    ["clé", "only ASCII"],
    ["ramet_wrong", "not valid"],
  ] as const) {
    await page.getByLabel("API key").fill(key);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("alert")).toContainText(refusal);
  }
  await inspect(page, "sign-in");
  await page.getByLabel("API key").fill(tenant.key);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("There is no run");
  await inspect(page, "not-found");

  await page.getByRole("button", { name: "Dark theme" }).click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(15, 19, 18)");
});

test("the policy is strict, and nothing but the console's files is served", async ({
  page,
  request,
  expectedErrors,
}) => {
  expectedErrors.push(/Trusted/);
  const policy = (await page.goto("/"))!.headers()["content-security-policy"];
  expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self';");
  expect(policy).not.toContain("unsafe");
  await expect(page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>"))).rejects.toThrow(
    "TrustedHTML",
  );
  for (const path of ["missing.js", "..%2Findex.html", "%2e%2e%2flicenses.md"]) {
    expect([400, 404], path).toContain((await request.get(`/console/assets/${path}`)).status());
  }
});

test.describe("OIDC", () => {
  let provider: Awaited<ReturnType<typeof startProvider>>;
  test.beforeAll(async () => void (provider = await startProvider()));
  test.afterAll(() => provider.stop());

  async function signInAs(page: Page, name: string) {
    await page.getByRole("button", { name: "single sign-on" }).click();
    await page.getByLabel("Who are you?").fill(name);
    await page.keyboard.press("Enter");
  }

  test("the code flow signs in at a bookmark, and the token is renewed", async ({ page, tenant }) => {
    await page.goto("/console/usage?range=week");
    await signInAs(page, tenant.id);
    await expect(page.getByRole("banner")).toContainText(tenant.id);
    await expect(page).toHaveURL("/console/usage?range=week");
    await expect(page.getByText("Nothing was used")).toBeVisible();
    expect(provider.grants).toEqual(["authorization_code"]);

    await page.clock.setFixedTime(Date.now() + 0.9 * TOKEN_SECONDS * 1000);
    await go(page, "Sandboxes");
    await expect(page.getByText("No sandboxes yet")).toBeVisible();
    expect(provider.grants).toEqual(["authorization_code", "refresh_token"]);
  });

  test("a refusal, an answer to another attempt and an unknown tenant are each explained", async ({
    page,
    expectedErrors,
  }) => {
    expectedErrors.push(/status of 401 .*\/v1\/tenant/);
    await page.goto("/console/callback?code=stray&state=stray");
    await expect(page.getByRole("alert")).toContainText("did not begin in this tab");
    await signInAs(page, "");
    await expect(page.getByRole("alert")).toContainText("no name was given");

    await page.getByRole("button", { name: "single sign-on" }).click();
    await expect(page.getByLabel("Who are you?")).toBeVisible();
    await page.goto(`/console/callback?code=stray&state=stray&iss=${process.env.RAMET_OIDC_ISSUER}`);
    await expect(page.getByRole("alert")).toContainText('"state"');

    await signInAs(page, "nobody");
    await expect(page.getByRole("alert")).toContainText("there is no tenant");
    expect(page.url()).not.toContain("code=");
  });
});
