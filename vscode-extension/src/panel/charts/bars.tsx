import * as Plot from "@observablehq/plot";
import { useCallback, useContext } from "preact/hooks";
import { OpenValueContext } from "../components/valueDialog";
import type { Table } from "../tables";
import { abbreviateValues } from "../values/abbreviation";
import { type Bar, CHARACTER_WIDTH, Chart, CODE_FONT, listBars, makeLegend } from "./chart";

const MARGIN_TOP = 24;
const LABEL_GAP = 10;
const LABEL_HEIGHT = 20;
const ROW_PADDING = 3;

/** A row for each value, with a bar for each series. A click on a value opens it in full. */
export function BarChart({ table }: { table: Table }) {
  const openValue = useContext(OpenValueContext);
  const getOptions = useCallback((width: number) => makeOptions(table, width, openValue), [table, openValue]);
  return <Chart label="The probability of each value" getOptions={getOptions} />;
}

function makeOptions(table: Table, width: number, openValue: (value: string) => void): Plot.PlotOptions {
  const { series, rows } = table;
  const bars = listBars(table);
  const values = rows.map(({ label }) => label);
  const labelWidth = CHARACTER_WIDTH * Math.max(0, ...values.map((value) => value.length));
  // Labels that would take over half the width get a line of their own, above their bars.
  const isStacked = labelWidth > width / 2;
  const labels = abbreviateValues(values, Math.floor(width / CHARACTER_WIDTH));
  const marginLeft = isStacked ? 0 : labelWidth + LABEL_GAP;
  const barHeight = series.length > 1 || isStacked ? 15 : 18;
  const barsTop = isStacked ? LABEL_HEIGHT : ROW_PADDING;
  const rowHeight = barsTop + series.length * barHeight + ROW_PADDING;
  const getCenter = ({ row, column }: { row: number; column: number }) =>
    row * rowHeight + barsTop + (column + 0.5) * barHeight;
  const getEnd = ({ p, high }: Bar) => high ?? p;
  const missingCells = rows.flatMap(({ cells }, row) =>
    series.flatMap(({ symbol }, column) => (cells[column] ? [] : { row, column, symbol })),
  );
  return {
    height: MARGIN_TOP + rows.length * rowHeight,
    marginTop: MARGIN_TOP,
    marginBottom: 0,
    marginLeft,
    marginRight: CHARACTER_WIDTH * Math.max(0, ...bars.map(({ caption }) => caption.length + 1)),
    x: { axis: null, domain: [0, Math.max(Number.MIN_VALUE, ...bars.map(getEnd))] },
    y: { axis: null, domain: [rows.length * rowHeight, 0] },
    marks: [
      makeLegend(series, MARGIN_TOP, -marginLeft),
      Plot.text(labels, {
        ...CODE_FONT,
        y: (_, row) => row * rowHeight + (isStacked ? LABEL_HEIGHT * 0.6 : rowHeight / 2),
        text: (label) => label,
        frameAnchor: "left",
        dx: -marginLeft,
        render(indexes, scales, channels, dimensions, context, next) {
          const group = next?.(indexes, scales, channels, dimensions, context) ?? null;
          group
            ?.querySelectorAll("text")
            .forEach((text, row) => makeButton(text, () => openValue(values[row] ?? "")));
          return group;
        },
      }),
      Plot.rect(bars, {
        x1: 0,
        x2: "p",
        y1: (bar) => getCenter(bar) - barHeight / 2,
        y2: (bar) => getCenter(bar) + barHeight / 2,
        fill: "color",
        title: "tooltip",
        insetTop: 1,
        insetBottom: 1,
        rx: 2,
      }),
      // An unlabeled missing bar would read as probability 0.
      Plot.text(missingCells, {
        x: 0,
        y: getCenter,
        text: ({ symbol }) => `not among the likeliest of ${symbol}`,
        textAnchor: "start",
        fontSize: 10,
        fill: "var(--muted)",
      }),
      Plot.ruleY(bars, { y: getCenter, x1: "low", x2: "high", marker: "tick" }),
      Plot.text(bars, {
        x: getEnd,
        y: getCenter,
        text: "caption",
        title: "tooltip",
        textAnchor: "start",
        dx: 6,
        fill: "var(--muted)",
      }),
    ],
  };
}

function makeButton(element: SVGElement, onActivate: () => void): void {
  element.setAttribute("role", "button");
  element.setAttribute("tabindex", "0");
  element.addEventListener("click", onActivate);
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    onActivate();
  });
}
