import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const scale = Number(process.env.RAMET_TEST_TIME_SCALE || 1);
const browser = process.env.RAMET_TEST_BROWSER ?? "chromium";

export default defineConfig({
  testDir: "tests",
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  // These limits are for a template's first boot on a busy machine that emulates its VMs.
  timeout: 300_000 * scale,
  expect: { timeout: 90_000 * scale },
  use: {
    baseURL: process.env.RAMET_URL,
    actionTimeout: 90_000 * scale,
    viewport: { width: 1360, height: 820 },
    reducedMotion: "reduce",
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: execFileSync("sh", ["-c", 'command -v "$0"', browser], { encoding: "utf8" }).trim(),
    },
  },
});
