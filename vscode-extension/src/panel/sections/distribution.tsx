/** The likeliest values under π and ρ, and where runs fail. */

import { useMemo, useState } from "preact/hooks";
import type { Distribution, UsedSettings } from "../../shared/protocol";
import { RunOutcomes } from "../charts/runOutcomes";
import { AsyncResult, Notes, REASON_DESCRIPTIONS, SourceLink } from "../components/result";
import { Card } from "../components/card";
import { OutcomesCard } from "../components/outcomes";
import { useActiveQuery, useCommand } from "../hooks";
import { formatProbability, formatDecimal, formatPercent, getQualifier, toNumber } from "../numbers";
import { mergeNotes, listDistributions, getSeries } from "../tables";

const TOP_COUNTS = [10, 50, 250, 1000];

export function DistributionSection() {
  const [top, setTop] = useState(10);
  const { strategy } = useActiveQuery();
  const state = useCommand("luck.distribution", { strategy, top });
  const nextTop = TOP_COUNTS.find((count) => count > top);
  return (
    <AsyncResult state={state}>
      {(result) => {
        const pi = result.pi ?? result;
        const main = listDistributions(result).at(-1);
        const truncatedDistributions = listDistributions(result).filter(({ omitted }) => omitted !== "0");
        return (
          <>
            <Summary result={result} />
            <RunOutcomes pi={pi} />
            {result.absorbing === false && (
              <p class="notice warning">
                Under {result.strategy} backtracking may never end, so there is no ρ.
              </p>
            )}
            {result.rho && (
              <p class="notice">
                Nearly all runs end in ∅, so ρ under {result.rho.strategy} is shown beside π.
              </p>
            )}
            {main?.sizes && <SizesCard distribution={main} settings={result} />}
            <OutcomesCard title="Likeliest values" exportName="distribution" result={result}>
              {truncatedDistributions.length > 0 && (
                <p class="row muted">
                  Other values:{" "}
                  {truncatedDistributions
                    .map(
                      (distribution) =>
                        `${getSeries(distribution).symbol} ${getQualifier(distribution.method)}${formatPercent(distribution.omitted)}`,
                    )
                    .join(", ")}
                  {nextTop && (
                    <button class="link" onClick={() => setTop(nextTop)}>
                      Show up to {nextTop}
                    </button>
                  )}
                </p>
              )}
            </OutcomesCard>
            <Notes notes={mergeNotes(result)} />
            {pi.blame.length > 0 && <FailureTable pi={pi} />}
          </>
        );
      }}
    </AsyncResult>
  );
}

function SizesCard({
  distribution,
  settings: { depth, intRange, raised },
}: {
  distribution: Distribution;
  settings: UsedSettings;
}) {
  const sizes = useMemo((): Distribution => {
    const { strategy, method, samples, fail, diverge, unexplored, sizes: histogram } = distribution;
    return {
      strategy,
      method,
      samples,
      fail,
      diverge,
      unexplored,
      histogram,
      depth,
      intRange,
      raised,
      outcomes: [],
      omitted: "0",
      blame: [],
      notes: [],
    };
  }, [distribution, depth, intRange, raised]);
  return (
    <OutcomesCard title="Sizes" exportName="sizes" parameters={{ feature: "@size" }} result={sizes}>
      <p class="muted">Most samples differ, so their sizes say more than the values below.</p>
    </OutcomesCard>
  );
}

function Summary({ result }: { result: Distribution }) {
  const pi = result.pi ?? result;
  const main = result.rho ?? result;
  const qualifier = getQualifier(main.method);
  const statistics = [
    { label: "of runs end in ∅", value: pi.fail, qualifier: getQualifier(pi.method), format: formatPercent },
    {
      label: "different values",
      value: pi.valuations,
      qualifier: getQualifier(pi.method),
      format: formatDecimal,
    },
    { label: "two samples are equal", value: main.collision, qualifier, format: formatPercent },
    { label: "steps for one value", value: main.steps, qualifier, format: formatDecimal },
  ];
  return (
    <dl class="summary">
      {statistics.map(
        ({ label, value, qualifier, format }) =>
          value && (
            <div key={label} title={qualifier + value}>
              <dt>{label}</dt>
              <dd>{qualifier + format(value)}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function FailureTable({ pi }: { pi: Distribution }) {
  return (
    <Card title="Where runs fail">
      <table>
        <tbody>
          {pi.blame.map((blame, index) => (
            <tr key={index}>
              <td>
                <SourceLink reference={blame} />
              </td>
              <td>
                <code>{blame.source}</code> <span class="muted">— {REASON_DESCRIPTIONS[blame.reason]}</span>
                {blame.callers?.map((caller, callerIndex) => (
                  <div key={callerIndex} class="muted">
                    called from <code>{caller.source}</code> <SourceLink reference={caller} />
                  </div>
                ))}
              </td>
              <td class="wide-only">
                <meter
                  class="fail"
                  aria-label="Share of ∅"
                  value={toNumber(blame.p) / toNumber(pi.fail) || 0}
                />
              </td>
              <td class="number" title={blame.p}>
                {formatProbability(blame.p, pi.method)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}
