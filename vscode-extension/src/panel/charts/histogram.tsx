import * as Plot from "@observablehq/plot";
import { useCallback } from "preact/hooks";
import { isInteger } from "../numbers";
import type { Table } from "../tables";
import { truncate } from "../values/abbreviation";
import { type Bar, CHARACTER_WIDTH, Chart, listBars, makeLegend } from "./chart";

const MARGIN_TOP = 30;
const MARGIN_LEFT = 52;
const MAX_TICK_LENGTH = 24;
/** Over a wider span the bars would be too thin to see. */
const MAX_SPAN = 600;

function getExtent({ rows }: Table): [number, number] {
  const values = rows.map(({ label }) => Number(label));
  return [Math.min(...values), Math.max(...values)];
}

export function fitsHistogram(table: Table): boolean {
  const [low, high] = getExtent(table);
  return (
    table.rows.every(({ label }) => isInteger(label) && Number.isSafeInteger(Number(label))) &&
    high - low <= MAX_SPAN
  );
}

/** Integer outcomes along an axis, with the series side by side at each. */
export function Histogram({ table }: { table: Table }) {
  const getOptions = useCallback(
    (width: number) => {
      const [low, high] = getExtent(table);
      return makeOptions(table, 200, ({ label }) => Number(label), {
        domain: [low - 0.6, high + 0.6],
        // At most one tick for each integer, so that ticks fall on integers.
        ticks: Math.min(high - low + 1, width / 45),
        tickFormat: (tick: number) => (Number.isInteger(tick) ? String(tick) : ""),
      });
    },
    [table],
  );
  return <Chart label="A histogram" getOptions={getOptions} />;
}

/** The rows along an axis, in their order. As many are labelled as fit. */
export function BinChart({ table }: { table: Table }) {
  const getOptions = useCallback(
    (width: number) => {
      const labels = table.rows.map(({ label }) => truncate(label, MAX_TICK_LENGTH));
      const labelWidth = CHARACTER_WIDTH * (Math.max(...labels.map((label) => label.length)) + 1);
      const stride = Math.ceil((labels.length * labelWidth) / (width - 2 * MARGIN_LEFT));
      return makeOptions(table, 160, ({ row }) => row, {
        domain: [-0.6, labels.length - 0.4],
        ticks: [...labels.keys()].filter((index) => index % stride === 0),
        tickFormat: (index: number) => labels[index] ?? "",
      });
    },
    [table],
  );
  return <Chart label="A histogram" getOptions={getOptions} />;
}

function makeOptions(
  table: Table,
  height: number,
  getPosition: (bar: Bar) => number,
  axis: Plot.ScaleOptions,
): Plot.PlotOptions {
  const bars = listBars(table);
  const barWidth = 0.84 / table.series.length;
  const getCenter = (bar: Bar) => getPosition(bar) - 0.42 + (bar.column + 0.5) * barWidth;
  return {
    height,
    marginTop: MARGIN_TOP,
    marginLeft: MARGIN_LEFT,
    marginBottom: 24,
    x: { label: null, tickSize: 0, ...axis },
    y: { label: null, grid: true, nice: true, ticks: 4, tickSize: 0, tickFormat: ".3~p" },
    marks: [
      makeLegend(table.series, MARGIN_TOP, -MARGIN_LEFT),
      Plot.rectY(bars, {
        x1: (bar) => getCenter(bar) - barWidth / 2,
        x2: (bar) => getCenter(bar) + barWidth / 2,
        y1: 0,
        y2: "p",
        fill: "color",
        title: ({ tooltip, caption }) => `${tooltip}\n${caption}`,
      }),
      Plot.ruleX(bars, { x: getCenter, y1: "low", y2: "high" }),
      Plot.ruleY([0], { strokeOpacity: 0.4 }),
    ],
  };
}
