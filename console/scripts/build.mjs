// Bundles the console into the Python package. The result is committed, so that users need no Node.
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const STATIC = "../services/fanlight/console/static";
const ASSETS = `${STATIC}/console`;
const common = { bundle: true, minify: true, target: ["chrome111", "firefox121", "safari16.4"], legalComments: "none" };

rmSync(STATIC, { recursive: true, force: true });
cpSync("public", STATIC, { recursive: true });

const { metafile } = await build({
  ...common,
  entryPoints: { app: "src/app/main.tsx", ballot: "src/ballot/main.tsx", style: "src/styles/index.css" },
  outdir: ASSETS,
  format: "esm",
  splitting: true,
  assetNames: "[name]",
  loader: { ".woff2": "file", ".png": "dataurl" },
  metafile: true,
});

const files = ["./", ...readdirSync(ASSETS).map((name) => `console/${name}`)].sort();
const version = createHash("sha256");
for (const file of files) version.update(readFileSync(`${STATIC}/${file === "./" ? "index.html" : file}`));
const isRareFont = (file) => file.endsWith(".woff2") && !file.endsWith("-latin-wght-normal.woff2");
await build({
  ...common,
  entryPoints: ["src/worker/worker.ts"],
  outfile: `${STATIC}/worker.js`,
  define: {
    FILES: JSON.stringify(files.filter((file) => !isRareFont(file))),
    RARE_FONTS: JSON.stringify(files.filter(isRareFont)),
    VERSION: JSON.stringify(version.digest("hex").slice(0, 16)),
  },
});

const libraries = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
);
const notices = [...libraries].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`));
  const texts = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [`${name} ${version} (${license})`, ...texts.map((file) => readFileSync(`${folder}/${file}`, "utf8"))];
});
writeFileSync(`${ASSETS}/licences.txt`, notices.map((notice) => notice.join("\n\n")).join(`\n${"-".repeat(80)}\n\n`));
