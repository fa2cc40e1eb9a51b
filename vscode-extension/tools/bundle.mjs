// Bundles the extension and its panel into dist/, with the licenses of the bundled libraries.

import * as fs from "node:fs/promises";
import { build } from "esbuild";

const commonOptions = { bundle: true, minify: true, metafile: true, outdir: "dist", legalComments: "none" };

await fs.rm("dist", { recursive: true, force: true });
const bundles = await Promise.all([
  build({
    ...commonOptions,
    entryPoints: { extension: "src/host/extension.ts" },
    platform: "node",
    // The extension runs on the Node.js inside VS Code, which is 20 in VS Code 1.91.
    target: "node20",
    external: ["vscode"],
  }),
  build({ ...commonOptions, entryPoints: { panel: "src/panel/main.tsx" }, target: "chrome122" }),
]);

const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const libraries = new Set(
  inputs.flatMap((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const notices = [];
for (const library of [...libraries].sort()) {
  const licenseFile = (await fs.readdir(library)).find((file) => /^licen[cs]e/i.test(file));
  if (!licenseFile) throw new Error(`${library} has no license file.`);
  notices.push(
    `# ${library.split("node_modules/").at(-1)}\n\n${await fs.readFile(`${library}/${licenseFile}`, "utf8")}`,
  );
}
await fs.writeFile("dist/third-party-notices.txt", notices.join("\n\n"));
