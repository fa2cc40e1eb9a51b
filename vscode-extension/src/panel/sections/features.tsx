/** Histograms of size, depth, and any expression over the unknowns. */

import { useMemo, useState } from "preact/hooks";
import type { Distribution } from "../../shared/protocol";
import { TextField } from "../components/controls";
import { OutcomesCard } from "../components/outcomes";
import { AsyncResult, Notes } from "../components/result";
import { useActiveQuery, useCommand } from "../hooks";
import { getPersistedState, persistState } from "../host";
import { formatDecimal, formatPercent, getQualifier } from "../numbers";
import { getSeries, listDistributions, mergeNotes, splitByBins } from "../tables";

const BUILT_IN_TITLES = new Map([
  ["@size", "Size"],
  ["@depth", "Depth"],
]);
const MAX_OUTCOMES = 500;

export function FeaturesSection() {
  const [features, setFeatures] = useState(() => getPersistedState().features ?? []);
  function updateFeatures(next: string[]) {
    setFeatures(next);
    persistState({ features: next });
  }
  return (
    <>
      <div class="row">
        <TextField
          label="Feature"
          placeholder="Add a feature: an expression over the unknowns, or @count C"
          onEnter={(feature) =>
            BUILT_IN_TITLES.has(feature) || updateFeatures([...new Set([feature, ...features])])
          }
        />
      </div>
      {features.length > 0 && (
        <div class="row">
          {features.map((feature) => (
            <button
              key={feature}
              class="chip code"
              aria-label={`Remove ${feature}`}
              onClick={() => updateFeatures(features.filter((other) => other !== feature))}
            >
              {feature} ×
            </button>
          ))}
        </div>
      )}
      {[...features, ...BUILT_IN_TITLES.keys()].map((feature) => (
        <FeatureHistogram key={feature} feature={feature} />
      ))}
    </>
  );
}

function FeatureHistogram({ feature }: { feature: string }) {
  const { strategy } = useActiveQuery();
  const state = useCommand("luck.distribution", { feature, strategy, top: MAX_OUTCOMES });
  return (
    <AsyncResult state={state}>{(result) => <FeatureCards feature={feature} result={result} />}</AsyncResult>
  );
}

function FeatureCards({ feature, result }: { feature: string; result: Distribution }) {
  const parts = useMemo(() => splitByBins(result), [result]);
  const title = BUILT_IN_TITLES.get(feature) ?? feature;
  return (
    <>
      {parts.map((part, index) => (
        <OutcomesCard
          key={index}
          title={index === 0 ? title : `${title}, under π`}
          exportName="histogram"
          parameters={{ feature }}
          result={part}
          preferHistogram
        >
          {listDistributions(part).map((distribution) => (
            <Statistics key={distribution.strategy} distribution={distribution} />
          ))}
        </OutcomesCard>
      ))}
      <Notes notes={mergeNotes(result)} />
    </>
  );
}

function Statistics({ distribution }: { distribution: Distribution }) {
  const { method, mean, omitted, fail, unexplored } = distribution;
  const qualifier = getQualifier(method);
  const statistics = [
    mean &&
      `mean ${method === "exact" ? "" : "≈ "}${formatDecimal(mean)}${fail === "0" ? "" : " in the runs that succeed"}`,
    omitted !== "0" && !distribution.histogram && `${qualifier}${formatPercent(omitted)} in values not shown`,
    fail !== "0" && `${qualifier}${formatPercent(fail)} of runs end in ∅`,
    unexplored !== "0" && `${formatPercent(unexplored)} unexplored`,
  ].filter(Boolean);
  if (statistics.length === 0) return null;
  return (
    <p
      class="muted statistics"
      title={mean}
    >{`${getSeries(distribution).symbol}: ${statistics.join("; ")}`}</p>
  );
}
