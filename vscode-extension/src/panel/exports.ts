/** Serializes results for export. Every format names the query, the method and the sample count. */

import { csvFormatRows } from "d3-dsv";
import type { Distribution, Method, UsedSettings } from "../shared/protocol";
import { isInteger, toNumber } from "./numbers";
import {
  type Cell,
  getRemainderRows,
  isBinned,
  listDistributions,
  listSeenOnceValues,
  makeOutcomeTable,
  type Row,
  type Series,
  type Table,
} from "./tables";

export type CsvCell = string | number | boolean | null | undefined;

/** What a result was computed from, other than the query: such as its feature, or a symbol's value. */
export type ExportParameters = Record<string, string | number | undefined>;

/** A leading quote stops a spreadsheet from evaluating a cell that starts like a formula. */
export function formatCsv(rows: CsvCell[][]): string {
  const escapeFormula = (text: string) => (/^\s*[=+\-@]/.test(text) && !isInteger(text) ? `'${text}` : text);
  return `${csvFormatRows(rows.map((row) => row.map((cell) => escapeFormula(String(cell ?? "")))))}\n`;
}

/** Appends a constant column for each parameter, so that the file stays one rectangular table. */
export function appendParameters(
  [header = [], ...rows]: CsvCell[][],
  parameters: ExportParameters,
): CsvCell[][] {
  const entries = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return [
    [...header, ...entries.map(([name]) => name)],
    ...rows.map((row) => [...row, ...entries.map(([, value]) => value)]),
  ];
}

/** The confidence interval of an estimate, or the bounds of a probability. Empty if it is unknown. */
function getInterval(cell: Cell | undefined, { method, unexplored }: Distribution): CsvCell[] {
  if (cell && method === "bounds")
    return [toNumber(cell.p), Math.min(1, toNumber(cell.p) + toNumber(unexplored))];
  return cell?.interval ?? [null, null];
}

export function getRaisedSettings({ depth, intRange, raised }: UsedSettings): ExportParameters {
  return {
    depth: raised?.includes("depth") ? depth : undefined,
    intRange: raised?.includes("intRange") ? intRange?.join("..") : undefined,
  };
}

function getColumnName({ strategy }: Distribution): string {
  return strategy === null ? "pi" : "rho";
}

export function formatQuantiles({ histogram }: Distribution): string | undefined {
  return (
    histogram &&
    Object.entries(histogram.quantiles)
      .map(([percent, value]) => `${percent}%: ${value}`)
      .join(", ")
  );
}

/** The figures of `result` that are in no row of its table. */
export function getDistributionParameters(result: Distribution): ExportParameters {
  const figures = listDistributions(result).flatMap((distribution) => [
    [`${getColumnName(distribution)} quantiles`, formatQuantiles(distribution)],
    [
      `${getColumnName(distribution)} values seen once`,
      isBinned(result) ? undefined : distribution.seenOnce?.count,
    ],
  ]);
  const strategy = result.strategy ?? result.rho?.strategy ?? undefined;
  return { strategy, ...getRaisedSettings(result), ...Object.fromEntries(figures) };
}

export function makeDistributionRows(result: Distribution): CsvCell[][] {
  const columns = listDistributions(result).map((distribution, index) => ({
    distribution,
    index,
    name: getColumnName(distribution),
  }));
  const inexactColumns = columns.filter(({ distribution }) => distribution.method !== "exact");
  const header = [
    "value",
    ...columns.flatMap(({ name, distribution }) => [
      `${name} (${distribution.method})`,
      `${name} as a decimal`,
    ]),
    ...inexactColumns.flatMap(({ name }) => [`${name} low`, `${name} high`, `${name} samples`]),
  ];
  const seenOnceRows = listSeenOnceValues(result).map((label): Row => ({
    label,
    cells: columns.map(() => undefined),
  }));
  const rows = [...makeOutcomeTable(result).rows, ...seenOnceRows, ...getRemainderRows(result)].map(
    ({ label, cells }) => [
      label,
      ...cells.flatMap((cell) => (cell ? [cell.p, toNumber(cell.p)] : [null, null])),
      ...inexactColumns.flatMap(({ distribution, index }) => [
        ...getInterval(label === "unexplored" ? undefined : cells[index], distribution),
        distribution.samples,
      ]),
    ],
  );
  return [header, ...rows];
}

/** A table without intervals, with each series' method in its header. */
export function makeTableRows({ series, rows }: Table): CsvCell[][] {
  const header = series.flatMap((each) => {
    const name = each.symbol === "ρ" ? "rho" : each.symbol;
    return [`${name} (${describeMethod(each)})`, `${name} as a decimal`];
  });
  return [
    ["value", ...header],
    ...rows.map(({ label, cells }) => [
      label,
      ...cells.flatMap((cell) => [cell?.p, cell && toNumber(cell.p)]),
    ]),
  ];
}

export function describeMethod({
  method,
  samples,
}: {
  method: Method | "unknown";
  samples?: number;
}): string {
  const sampleCount =
    samples === undefined
      ? ""
      : ` from ${samples.toLocaleString("en")} ${samples === 1 ? "sample" : "samples"}`;
  return method === "estimate" ? `estimate${sampleCount}` : method;
}

/** One line of an SVG caption. */
export function describeSeries(series: Series): string {
  const intervalNote = {
    exact: "",
    bounds: ", lower bounds shown",
    estimate: ", with 95% confidence intervals",
  };
  return `${series.name}: ${describeMethod(series)}${intervalNote[series.method]}`;
}

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const CAPTION_LINE_HEIGHT = 16;
const CAPTION_CHARACTER_WIDTH = 7.3;
const INLINED_PROPERTIES = [
  "fill",
  "fill-opacity",
  "paint-order",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "font-family",
  "font-size",
  "font-weight",
];

/** The drawing with its computed styles inlined, as a file has no style sheet, and `caption` below it. */
export function serializeSvg(drawing: SVGSVGElement, caption: string[]): string {
  const copy = drawing.cloneNode(true) as SVGSVGElement;
  const copiedElements = [copy, ...copy.querySelectorAll("*")];
  [drawing, ...drawing.querySelectorAll("*")].forEach((element, index) => {
    const style = getComputedStyle(element);
    for (const property of INLINED_PROPERTIES) {
      copiedElements[index]?.setAttribute(property, style.getPropertyValue(property));
    }
  });
  const { backgroundColor, color } = getComputedStyle(document.body);
  copy.style.background = backgroundColor;

  const { x, y, width, height } = drawing.viewBox.baseVal;
  caption.forEach((line, index) => {
    const text = copy.appendChild(document.createElementNS(SVG_NAMESPACE, "text"));
    const baseline = y + height + (index + 1.5) * CAPTION_LINE_HEIGHT;
    const attributes = { x, y: baseline, fill: color, "text-anchor": "start", "font-family": "monospace" };
    for (const [name, value] of Object.entries(attributes)) text.setAttribute(name, String(value));
    text.textContent = line;
  });
  const fullWidth = Math.max(width, ...caption.map((line) => line.length * CAPTION_CHARACTER_WIDTH));
  const fullHeight = height + (caption.length + 1) * CAPTION_LINE_HEIGHT;
  copy.setAttribute("viewBox", `${x} ${y} ${fullWidth} ${fullHeight}`);
  copy.setAttribute("width", String(fullWidth));
  copy.setAttribute("height", String(fullHeight));
  // XML forbids most control characters, which a source line can contain.
  return new XMLSerializer().serializeToString(copy).replace(/\p{Cc}/gu, " ");
}
