// Writes src/api/schema.d.ts from the OpenAPI document of the server at RAMET_URL. With --check it only compares.
import { readFile, writeFile } from "node:fs/promises";
import process from "node:process";
import { URL } from "node:url";
import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";

const target = new URL("../src/api/schema.d.ts", import.meta.url);
const source = new URL("/v1/openapi.json", process.env.RAMET_URL ?? "http://127.0.0.1:7263");

// The server lists routes and fields in no fixed order.
const sorted = (_, value) =>
  value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
// A Java Object, such as a command, may be any JSON, but OpenAPI calls it an object.
const transform = (schema) =>
  schema.type === "object" && !schema.properties && !schema.additionalProperties
    ? ts.factory.createKeywordTypeNode(ts.SyntaxKind.UnknownKeyword)
    : undefined;
const document = JSON.parse(await (await globalThis.fetch(source)).text(), sorted);
const types = `// Generated from /v1/openapi.json by \`npm run generate\`. Do not edit.\n\n${astToString(await openapiTS(document, { defaultNonNullable: false, transform }))}`;

if (!process.argv.includes("--check")) {
  await writeFile(target, types);
} else if (types !== (await readFile(target, "utf8"))) {
  process.stderr.write(
    "error: console/src/api/schema.d.ts is stale. Run ./dev up, and then 'npm run generate' in console/.\n",
  );
  process.exitCode = 1;
}
