import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import createClient from "openapi-fetch";
import type { paths } from "../src/api/schema";
import type { Sandbox, Schemas } from "../src/api/types";

export const HOME = process.env.RAMET_HOME!;
export const OPERATOR_KEY = readFileSync(`${HOME}/secrets/operator-key`, "utf8").trim();

/** It would run, and fail the test with a console error, if it were ever taken for markup. */
export const MARKUP = "<img src=x onerror=console.error(1)>";

function clientOf(credential: string) {
  const client = createClient<paths>({
    baseUrl: process.env.RAMET_URL,
    headers: { Authorization: `Bearer ${credential}` },
  });
  client.use({
    async onResponse({ request, response }) {
      if (!response.ok) throw new Error(`${request.method} ${request.url}: ${await response.text()}`);
    },
  });
  return client;
}

export const operator = clientOf(OPERATOR_KEY);
export const byId = (id: string) => ({ params: { path: { id } } });

/** A tenant of the test's own, which sets the scene through the API. */
export class Tenant {
  readonly api;

  constructor(
    readonly id: string,
    readonly key: string,
  ) {
    this.api = clientOf(key);
  }

  async create(body: Schemas["CreateRequest"] = {}) {
    return (await this.api.POST("/v1/sandboxes", { params: { query: { wait: 300 } }, body })).data as Sandbox;
  }

  async exec(id: string, command: string) {
    const { data } = await this.api.POST("/v1/sandboxes/{id}/exec", { ...byId(id), body: { command } });
    expect(data?.exit_code, data?.stderr ?? "").toBe(0);
    return data?.stdout;
  }

  async open(page: Page, view: string, asOperator = false) {
    await page.goto(`/console${view}#api_key=${this.key}${asOperator ? `&operator_key=${OPERATOR_KEY}` : ""}`);
  }
}

type Fixtures = {
  tenant: Tenant;
  /** The errors that a test brings about on purpose. Any other in the browser's console fails it. */
  expectedErrors: RegExp[];
};

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern
  tenant: async ({}, provide) => {
    const tenant_id = `acme-${randomUUID().slice(0, 6)}`;
    await operator.POST("/v1/admin/tenants", { body: { tenant_id } });
    const made = await operator.POST("/v1/admin/tenants/{tenant_id}/keys", {
      params: { path: { tenant_id } },
      body: { name: "tests" },
    });
    const tenant = new Tenant(tenant_id, made.data!.api_key);
    await provide(tenant);
    for (const { sandbox_id } of (await tenant.api.GET("/v1/sandboxes")).data!.sandboxes) {
      await tenant.api.DELETE("/v1/sandboxes/{id}", byId(sandbox_id));
    }
  },
  expectedErrors: [
    // It takes the tenant so as to end before that is cleaned up.
    async ({ context, tenant }, provide) => {
      const expected: RegExp[] = [];
      const errors: string[] = [];
      context.on(
        "console",
        (message) => message.type() === "error" && errors.push(`${message.text()} ${message.location().url}`),
      );
      context.on("weberror", (error) => errors.push(String(error.error().stack)));
      context.on("request", (request) => {
        if ([tenant.key, OPERATOR_KEY].some((key) => request.url().split("#")[0]?.includes(key)))
          errors.push("A key was sent in a URL.");
      });
      await provide(expected);
      const unexpected = errors.filter((error) => !expected.some((pattern) => pattern.test(error)));
      expect(unexpected).toEqual([]);
    },
    { auto: true },
  ],
});

/** Checks the page with axe in both themes. With RAMET_SCREENSHOTS set to a folder, it also leaves pictures there. */
export async function inspect(page: Page, name: string) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    if (process.env.RAMET_SCREENSHOTS) {
      await page.screenshot({ path: `${process.env.RAMET_SCREENSHOTS}/${name}-${colorScheme}.png` });
    }
    // A preview is the guest's page, not ours.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ iframes: false, resultTypes: ["violations"] });
    const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    expect.soft(serious, `axe on ${name}, ${colorScheme}`).toEqual([]);
  }
}

/** Presses a button that asks first, fills in its dialog and confirms. */
export async function ask(page: Page, button: string, confirm: string, fields: Record<string, string> = {}) {
  await page.getByRole("button", { name: button, exact: true }).click();
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries(fields)) {
    await dialog.getByLabel(label, { exact: true }).fill(value);
  }
  await dialog.getByRole("button", { name: confirm, exact: true }).click();
  await expect(dialog).toBeHidden();
}

export const screen = (page: Page) => page.locator(".xterm-rows");

export async function type(page: Page, line: string) {
  await expect(page.getByText("Connected", { exact: true })).toBeVisible();
  await page.getByRole("textbox", { name: "Terminal input" }).focus();
  await page.keyboard.insertText(line);
  await page.keyboard.press("Enter");
}

export const go = (page: Page, link: string) => page.getByRole("link", { name: link, exact: true }).first().click();
