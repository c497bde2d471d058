// Builds cuf.vsix with the server in it. An argument names a folder of built commands to pack;
// without one, cargo builds them.
import { createVSIX } from "@vscode/vsce";
import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";

const repository = join(import.meta.dirname, "..", "..", "..");
const platform = `${process.platform}-${process.arch}`;

function build(): string {
  execFileSync("cargo", ["build", "--release", "--locked"], { cwd: repository, stdio: "inherit" });
  return join(process.env.CARGO_TARGET_DIR ?? join(repository, "target"), "release");
}

const commands = process.argv[2] ?? build();
rmSync("server", { recursive: true, force: true });
for (const command of ["cuf-ls", "cuf-run"]) {
  const name = process.platform === "win32" ? `${command}.exe` : command;
  cpSync(join(commands, name), join("server", platform, name));
}
cpSync(join(repository, "LICENSE"), "LICENSE");
await createVSIX({ packagePath: "cuf.vsix", dependencies: false, allowMissingRepository: true });
