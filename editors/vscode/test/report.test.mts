import assert from "node:assert/strict";
import { it } from "node:test";
import { reportPage } from "../src/report.ts";

const output = (name, values) => ({
  name,
  type: "float32",
  shape: [values.length],
  preview: { shape: [values.length], values },
});

it("keeps text from the source as text", () => {
  const outputs = [output("<i>y</i>", [0, 1])];
  const page = reportPage({ kernel: "k", text: "</pre><img src=x>", outputs });
  assert.doesNotMatch(page, /<img|<i>/);
  assert.match(page, /&lt;img src=x&gt;/);
});

it("breaks a plot at a NaN", () => {
  const page = reportPage({ kernel: "k", text: "", outputs: [output("y", [0, 1, null, 0])] });
  assert.match(page, /d="M0.0 140.0h0L160.0 0.0M480.0 140.0h0"/);
});
