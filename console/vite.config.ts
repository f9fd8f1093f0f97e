import { defineConfig } from "vite";

export default defineConfig({
  base: "/console/",
  build: {
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    // "use client" is for servers that render React, and there is none.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
    license: { fileName: "licenses.md" },
  },
  server: { proxy: { "/v1": { target: process.env.RAMET_URL ?? "http://127.0.0.1:7263", ws: true } } },
});
