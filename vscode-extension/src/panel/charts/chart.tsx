/** The charts' common code: Observable Plot, at the panel's width and in the theme's colors. */

import * as Plot from "@observablehq/plot";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatProbability, getQualifier, toNumber } from "../numbers";
import type { Series, Table } from "../tables";
import { truncate } from "../values/abbreviation";

const FONT_SIZE = 12;
const MAX_TOOLTIP_LENGTH = 300;
/** Of the editor's font, which is monospaced. */
export const CHARACTER_WIDTH = 0.605 * FONT_SIZE;
export const CODE_FONT = { fontFamily: "var(--vscode-editor-font-family)", monospace: true };
const SERIES_COLORS = {
  π: "var(--pi)",
  ρ: "var(--rho)",
  uniform: "var(--muted)",
  before: "var(--muted)",
  after: "var(--rho)",
};
const MIN_WIDTH = 240;

/** `getOptions` must be memoized: a new function redraws the chart. */
export function Chart({
  label,
  getOptions,
}: {
  label: string;
  getOptions: (width: number) => Plot.PlotOptions;
}) {
  const containerRef = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry?.contentRect.width ?? 0)));
    if (containerRef.current) observer.observe(containerRef.current);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    if (width === 0) return;
    const plotWidth = Math.max(width, MIN_WIDTH);
    const plot = Plot.plot({
      width: plotWidth,
      color: { type: "identity" },
      ariaLabel: label,
      ...getOptions(plotWidth),
    });
    // The content security policy forbids inline style sheets.
    plot.querySelector("style")?.remove();
    containerRef.current?.replaceChildren(plot);
  }, [label, getOptions, width]);

  return <div class="chart" ref={containerRef} />;
}

export type Bar = ReturnType<typeof listBars>[number];

/** One bar for each cell of the table. */
export function listBars({ series, rows }: Table) {
  return rows.flatMap(({ label, cells }, row) =>
    series.flatMap(({ symbol, method }, column) => {
      const cell = cells[column];
      if (!cell) return [];
      const p = toNumber(cell.p);
      const [low, high] = cell.interval ?? [];
      return {
        label,
        row,
        column,
        p,
        low,
        high,
        color: SERIES_COLORS[symbol],
        caption: formatProbability(cell.p, method),
        tooltip: `${truncate(label, MAX_TOOLTIP_LENGTH)}\n${symbol} ${getQualifier(method) || "= "}${cell.p}`,
      };
    }),
  );
}

/** Drawn inside the chart, in its top margin, so that exports include it. */
export function makeLegend(series: Series[], marginTop: number, dx = 0): Plot.Markish[] {
  const getOffset = (index: number) =>
    series.slice(0, index).reduce((sum, { name }) => sum + CHARACTER_WIDTH * (name.length + 3), dx);
  return series.map(({ symbol, name }, index) =>
    Plot.text([`■ ${name}`], {
      frameAnchor: "top-left",
      dx: getOffset(index),
      dy: 2 - marginTop,
      fill: SERIES_COLORS[symbol],
    }),
  );
}
