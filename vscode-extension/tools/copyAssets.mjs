// Adds the server's wheel, the example and the license to dist/. PYTHON overrides the interpreter.

import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import which from "which";

const names = process.platform === "win32" ? ["py", "python"] : ["python3.15", "python3"];
const python = process.env.PYTHON ?? names.find((name) => which.sync(name, { nothrow: true }));
if (!python) throw new Error(`None of ${names.join(", ")} is on PATH. Set PYTHON to Python 3.15 or newer.`);
execFileSync(python, ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", ".."], {
  stdio: "inherit",
});
copyFileSync("../examples/bst.luck", "dist/example.luck");
copyFileSync("../LICENSE", "dist/LICENSE");
