// The results page. It runs no script, and all text from the source or the run is escaped.
import escape from "escape-html";
import type { Output, Report } from "./protocol";

type Values = (number | null)[];

const WIDTH = 480;
const PLOT_HEIGHT = 140;

const STYLE = `
  pre { font-family: var(--vscode-editor-font-family); overflow-x: auto; }
  figure { margin: 1.5em 0; max-width: ${WIDTH}px; }
  figcaption { margin-bottom: 0.4em; }
  svg { width: 100%; overflow: visible; outline: 1px solid var(--vscode-panel-border); }
  .plot path { fill: none; stroke: var(--vscode-charts-blue); stroke-width: 2; stroke-linecap: round; }
  .heat-map { shape-rendering: crispEdges; max-height: ${WIDTH}px; }
  .range { opacity: 0.7; }`;

export function reportPage(report: Report): string {
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>${STYLE}</style>
</head>
<body>
<pre>${escape(report.text)}</pre>
${(report.outputs ?? []).map(figure).join("\n")}
</body>
</html>`;
}

function figure({ name, type, shape, preview }: Output): string {
  const finite = preview?.values.filter((value) => value !== null) ?? [];
  if (!preview || preview.values.length < 2 || finite.length === 0) return "";
  const [low, high] = [Math.min(...finite), Math.max(...finite)];
  const scaled = preview.values.map((value) => {
    if (value === null) return null;
    // Halving first keeps the span of the largest doubles finite.
    return high === low ? 0.5 : (value / 2 - low / 2) / (high / 2 - low / 2);
  });
  const columns = preview.shape[1];
  const picture = columns === undefined ? plot(scaled) : heatMap(scaled, columns);
  const range = [low, high].map((value) => Number(value.toPrecision(6))).join(" to ");
  const caption = `<b>${escape(name)}</b> ${escape(`${type} (${shape.join(" × ")})`)}`;
  return `<figure><figcaption>${caption} <span class="range">${range}</span></figcaption>${picture}</figure>`;
}

/** Values from 0 to 1 as a line, broken where one is missing. */
function plot(values: Values): string {
  const steps = values.map((value, index) => {
    if (value === null) return "";
    const x = ((index * WIDTH) / (values.length - 1)).toFixed(1);
    const y = ((1 - value) * PLOT_HEIGHT).toFixed(1);
    return typeof values[index - 1] === "number" ? `L${x} ${y}` : `M${x} ${y}h0`;
  });
  return `<svg class="plot" viewBox="0 0 ${WIDTH} ${PLOT_HEIGHT}"><path d="${steps.join("")}"/></svg>`;
}

/** Values from 0 to 1, row by row, from dark violet to light yellow; a missing one is red. */
function heatMap(values: Values, columns: number): string {
  const cells = values.map((value, index) => {
    const fill =
      value === null
        ? "red"
        : `oklch(${(0.3 + 0.62 * value).toFixed(3)} 0.14 ${(310 - 205 * value).toFixed(0)})`;
    const [x, y] = [index % columns, Math.floor(index / columns)];
    return `<rect x="${x}" y="${y}" width="1" height="1" fill="${fill}"/>`;
  });
  const viewBox = `0 0 ${columns} ${values.length / columns}`;
  return `<svg class="heat-map" viewBox="${viewBox}" preserveAspectRatio="none">${cells.join("")}</svg>`;
}
