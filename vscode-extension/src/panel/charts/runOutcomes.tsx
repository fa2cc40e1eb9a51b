import * as Plot from "@observablehq/plot";
import { useCallback } from "preact/hooks";
import type { Distribution } from "../../shared/protocol";
import { formatProbability, toNumber } from "../numbers";
import { Chart } from "./chart";

const NON_SUCCESS_OUTCOMES = [
  { field: "fail", label: "∅, must backtrack", color: "var(--fail)" },
  { field: "diverge", label: "never ends", color: "var(--endless)" },
  { field: "unexplored", label: "unexplored", color: "var(--muted)" },
] as const;

/** One bar, split by how a run ends. */
export function RunOutcomes({ pi }: { pi: Distribution }) {
  const presentOutcomes = NON_SUCCESS_OUTCOMES.filter(({ field }) => pi[field] !== "0");
  const getOptions = useCallback((): Plot.PlotOptions => {
    const shares = NON_SUCCESS_OUTCOMES.map(({ field, color }) => ({ color, p: toNumber(pi[field]) }));
    const success = { color: "var(--pi)", p: shares.reduce((remainder, { p }) => remainder - p, 1) };
    const segments = [success, ...shares].filter(({ p }) => p > 0);
    return {
      height: 10,
      margin: 0,
      x: { axis: null, domain: [0, 1] },
      marks: [Plot.barX(segments, { x: "p", fill: "color", insetRight: 1, rx: 2 })],
    };
  }, [pi]);
  return (
    <div class="run-outcomes">
      <Chart label="How one run ends" getOptions={getOptions} />
      <div class="row">
        <span class="legend-key success">
          {presentOutcomes.length > 0 ? "a run yields a value" : "every run yields a value"}
        </span>
        {presentOutcomes.map(({ field, label }) => (
          <span key={field} class={`legend-key ${field}`}>
            {label}{" "}
            <strong title={pi[field]}>
              {formatProbability(pi[field], field === "unexplored" ? "exact" : pi.method)}
            </strong>
          </span>
        ))}
      </div>
    </div>
  );
}
