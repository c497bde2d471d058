// Set CUF_SCREENSHOTS to a folder to keep a picture of the editor after each test.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { openEditor } from "./code-server.mts";

let page;

function useEditor(options) {
  let close;
  before(async () => ({ page, close } = await openEditor(options)));
  after(() => close?.());
  afterEach(async (test) => {
    const folder = process.env.CUF_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${test.name}.png`) });
  });
}

const source = () => page.locator(".editor-group-container").first();

async function open(name, text) {
  await source().click({ position: { x: 300, y: 600 } });
  await page.getByRole("treeitem", { name }).dblclick();
  await source().locator(".view-line", { hasText: text }).first().waitFor();
  await page.locator(".statusbar-item", { hasText: "sm_90" }).waitFor();
}

async function goTo(line, column) {
  await page.keyboard.press("Control+g");
  await page.locator(".quick-input-box input").fill(`:${line}:${column}`);
  await page.locator(".quick-input-list", { hasText: `line ${line}` }).waitFor();
  await page.keyboard.press("Enter");
  await page.locator(".statusbar-item", { hasText: `Ln ${line}, Col ${column}` }).waitFor();
}

const lens = (title) => source().locator(".codelens-decoration a", { hasText: title }).first();

describe("in a trusted workspace", () => {
  useEditor({ isTrusted: true });

  it("draws a run and explains a race", async () => {
    await open("waves.cuf", "ripple");
    await lens("Run kernel").click();
    const report = page.frameLocator("iframe.webview").frameLocator("#active-frame");
    await report.locator("svg.plot").waitFor();
    assert.equal(await report.locator("svg.heat-map rect").count(), 64 * 64);
    await source().click({ position: { x: 300, y: 600 } });
    await goTo(22, 13);
    await page.keyboard.press("Control+k");
    await page.keyboard.press("Control+i");
    await page.locator(".monaco-hover", { hasText: "missing-barrier" }).waitFor();
  });

  it("mends an error with a quick fix", async () => {
    await open("typo.cuf", "stretch");
    await page.locator(".squiggly-error").waitFor();
    await goTo(5, 22);
    // VS Code's own request for the light bulb would cancel an earlier one.
    await page.locator(".lightBulbWidget").waitFor();
    await page.keyboard.press("Control+.");
    await page.locator(".action-widget .monaco-list-row.focused", { hasText: "factor" }).waitFor();
    await page.keyboard.press("Enter");
    await page.locator(".squiggly-error").waitFor({ state: "detached" });
    assert.doesNotMatch(await source().locator(".view-lines").first().innerText(), /factr/);
  });

  it("describes a launched kernel and goes to it", async () => {
    await open("main.cuf", "program");
    await goTo(7, 10);
    await page.keyboard.press("Control+k");
    await page.keyboard.press("Control+i");
    await page.locator(".monaco-hover", { hasText: "Adds a multiple of x to y" }).waitFor();
    await page.keyboard.press("F12");
    await page.locator(".tab.active", { hasText: "kernels.cuf" }).waitFor();
  });

  it("keeps the PTX current", async () => {
    await open("kernels.cuf", "module");
    await lens("Show PTX").click();
    await page.locator(".view-line", { hasText: /\.target\ssm_90/ }).waitFor();
    await goTo(11, 17);
    await page.keyboard.type("q");
    await page.locator(".view-line", { hasText: /last\sversion\sthat\scompiled/ }).waitFor();
  });
});

describe("in an untrusted workspace", () => {
  useEditor({ isTrusted: false });

  it("offers to run no kernel", async () => {
    await open("waves.cuf", "ripple");
    await lens("Show PTX").waitFor();
    assert.equal(await lens("Run kernel").count(), 0);
  });
});
