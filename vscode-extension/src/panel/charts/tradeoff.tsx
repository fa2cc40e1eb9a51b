import * as Plot from "@observablehq/plot";
import { useCallback } from "preact/hooks";
import type { Comparison, Distance } from "../../shared/protocol";
import { toNumber } from "../numbers";
import { Chart } from "./chart";

export const DISTANCE_NAMES: Record<Distance, string> = {
  kl: "KL divergence",
  bhattacharyya: "Bhattacharyya distance",
};

/** The strategies that have steps and a distance. Coincident ones share a point, so that labels do not overlap. */
export function listTradeoffPoints({ strategies, cheapest, distance }: Comparison) {
  const points = new Map<
    string,
    { names: string[]; steps: number; divergence: number; isCheapest: boolean }
  >();
  for (const row of strategies) {
    const divergence = row[distance];
    if (row.steps === null || typeof divergence !== "number") continue;
    const steps = toNumber(row.steps);
    if (!Number.isFinite(steps)) continue;
    const coordinateKey = `${steps.toPrecision(3)} ${divergence.toPrecision(2)}`;
    const point = points.get(coordinateKey) ?? { names: [], steps, divergence, isCheapest: false };
    point.names.push(row.method === "exact" ? row.strategy : `≈ ${row.strategy}`);
    point.isCheapest ||= row.strategy === cheapest;
    points.set(coordinateKey, point);
  }
  return [...points.values()].sort((a, b) => b.divergence - a.divergence);
}

/** Each strategy's distance from π against its steps. */
export function TradeoffChart({ comparison }: { comparison: Comparison }) {
  const getOptions = useCallback(
    (width: number): Plot.PlotOptions => {
      const points = listTradeoffPoints(comparison);
      const maxDivergence = points[0]?.divergence || 1;
      // Labels stack downwards from the highest point, at least a line apart.
      let labelY = Infinity;
      const labeledPoints = points.map((point, index) => {
        const gap = 0.085 * maxDivergence;
        labelY = Math.max(Math.min(point.divergence, labelY - gap), (points.length - 1 - index) * gap);
        return { ...point, labelY };
      });
      return {
        height: 270,
        marginTop: 34,
        marginLeft: 52,
        marginBottom: 50,
        x: {
          label: "Expected steps for one value",
          labelAnchor: "center",
          labelOffset: 36,
          grid: true,
          ticks: width / 110,
          tickFormat: ",.4~r",
          nice: true,
          insetLeft: 24,
          insetRight: Math.min(130, 0.4 * width),
        },
        y: {
          label: `${DISTANCE_NAMES[comparison.distance]} from π`,
          domain: [0, maxDivergence],
          grid: true,
          ticks: 4,
          nice: true,
          insetBottom: 10,
        },
        marks: [
          Plot.ruleX(labeledPoints, { x: "steps", y1: "divergence", y2: "labelY", strokeOpacity: 0.4 }),
          Plot.dot(labeledPoints, {
            x: "steps",
            y: "divergence",
            r: 5.5,
            fill: (point) => (point.isCheapest ? "var(--success)" : "var(--rho)"),
          }),
          Plot.text(labeledPoints, {
            x: "steps",
            y: "labelY",
            text: ({ names }) => names.join(", "),
            textAnchor: "start",
            dx: 10,
          }),
        ],
      };
    },
    [comparison],
  );
  return <Chart label="Distance against steps" getOptions={getOptions} />;
}
