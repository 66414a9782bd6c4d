// Types for every route of the public API, so that the compiler refuses a call to anything else.
import { writeFileSync } from "node:fs";
import openapiTypes, { astToString } from "openapi-typescript";
import ts from "typescript";

const types = await openapiTypes(new URL("../../openapi/fanlight.json", import.meta.url), {
  defaultNonNullable: false,
  transform: (schema) => (schema.format === "binary" ? ts.factory.createTypeReferenceNode("Blob") : undefined),
});
writeFileSync("src/api/schema.d.ts", astToString(types));
