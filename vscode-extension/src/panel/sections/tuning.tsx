/** Searches for weights that give a feature a target mean or distribution, and applies them. */

import { createContext } from "preact";
import { useContext, useMemo, useRef, useState } from "preact/hooks";
import type { RequestError } from "../../shared/messages";
import type { Tuning, TuningTarget } from "../../shared/protocol";
import { BarChart } from "../charts/bars";
import { fitsHistogram, Histogram } from "../charts/histogram";
import { Card } from "../components/card";
import { OptionGroup } from "../components/controls";
import { AsyncResult, MessageText, MethodBadge, ResultContext, SourceLink } from "../components/result";
import { describeSeries } from "../exports";
import { useActiveQuery, useCommand } from "../hooks";
import { postMessage, sendRequest } from "../host";
import { formatDecimal } from "../numbers";
import { discardEntries } from "../requestCache";
import type { Table } from "../tables";
import { parseShares } from "../values/shares";

type TargetKind = "mean" | "uniform" | "shares";

const TARGET_KINDS: { value: TargetKind; label: string }[] = [
  { value: "mean", label: "Mean" },
  { value: "uniform", label: "Uniform" },
  { value: "shares", label: "Shares" },
];
const PLACEHOLDERS = { mean: "mean, as in 10", shares: "shares, as in 0=10%, 1=20%" };
const MAX_BARS = 40;

/** The target of the last Tune weights lens that was clicked for the active query. */
export interface LensTarget {
  target: TuningTarget;
  clickId: number;
}

export const LensTargetContext = createContext<LensTarget | undefined>(undefined);

export function TuningSection() {
  const { query } = useActiveQuery();
  const lensTarget = useContext(LensTargetContext);
  // Another query or another click resets the form.
  return <TuningForm key={`${lensTarget?.clickId} ${query}`} initialTarget={lensTarget?.target} />;
}

function TuningForm({ initialTarget }: { initialTarget?: TuningTarget }) {
  const { status, strategy } = useActiveQuery();
  const [kind, setKind] = useState<TargetKind>(initialTarget?.shares ? "shares" : "mean");
  const [target, setTarget] = useState(initialTarget);
  const [inputError, setInputError] = useState<string>();

  function handleSubmit(event: SubmitEvent) {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const [feature, text] = [form.get("feature") as string, form.get("target") as string];
    try {
      if (kind === "uniform") setTarget({ feature, uniform: true });
      else setTarget(kind === "mean" ? { feature, mean: text } : { feature, shares: parseShares(text) });
    } catch (error) {
      return setInputError((error as SyntaxError).message);
    }
    setInputError(undefined);
    // Tune always runs: after a cancellation, after an edit, and for an unchanged target.
    discardEntries(({ request, reply }) => request.command === "luck.tune" && reply !== undefined);
    if (status === "changed") postMessage({ kind: "recompute" });
  }

  return (
    <>
      <div class="row">
        <span class="muted">Target</span>
        <OptionGroup label="Target" options={TARGET_KINDS} value={kind} onChange={setKind} />
      </div>
      <form class="row" onSubmit={handleSubmit}>
        <input
          name="feature"
          class="code text-field"
          aria-label="Feature to tune"
          defaultValue={initialTarget?.feature ?? "@size"}
          required
          spellcheck={false}
        />
        {kind !== "uniform" && (
          <input
            key={kind}
            name="target"
            class="code text-field"
            aria-label={`Target ${kind}`}
            defaultValue={kind === "mean" ? initialTarget?.mean : initialTarget?.shares?.join(", ")}
            placeholder={PLACEHOLDERS[kind]}
            required
          />
        )}
        <button class="primary">Tune</button>
      </form>
      {inputError ? (
        <p class="notice error" role="alert">
          {inputError}
        </p>
      ) : target ? (
        <TuningSearch target={{ strategy, ...target }} />
      ) : (
        <p class="muted">Finds small integer weights that meet the target and keep every value possible.</p>
      )}
    </>
  );
}

function TuningSearch({ target }: { target: TuningTarget }) {
  const state = useCommand("luck.tune", target);
  return (
    <AsyncResult state={state}>{(tuning) => <TuningResult target={target} tuning={tuning} />}</AsyncResult>
  );
}

function makeComparisonTable(tuning: Tuning): Table {
  const outcomesBefore = new Map(tuning.before.outcomes.map((outcome) => [outcome.value, outcome]));
  return {
    series: (["before", "after"] as const).map((symbol) => {
      const { method, samples } = tuning[symbol];
      return { symbol, name: symbol, method, samples };
    }),
    rows: tuning.after.outcomes.map((outcome) => ({
      label: outcome.value,
      cells: [outcomesBefore.get(outcome.value), outcome],
    })),
  };
}

function TuningResult({ target, tuning }: { target: TuningTarget; tuning: Tuning }) {
  const { feature, strategy, before, after, weights } = tuning;
  const table = useMemo(() => makeComparisonTable(tuning), [tuning]);
  const barTable = useMemo(() => ({ ...table, rows: table.rows.slice(0, MAX_BARS) }), [table]);
  const isHistogram = fitsHistogram(table);
  const statistics = [
    before.mean && after.mean && `mean ${formatDecimal(before.mean)} → ${formatDecimal(after.mean)}`,
    before.steps && after.steps && `steps ${formatDecimal(before.steps)} → ${formatDecimal(after.steps)}`,
    !isHistogram && table.rows.length > MAX_BARS && `the ${MAX_BARS} likeliest values are shown`,
  ].filter(Boolean);
  const svgCaption = table.series.map(describeSeries);
  return (
    <>
      <div class={tuning.met ? "notice" : "notice warning"} role="status">
        <span class="message">
          <MessageText text={tuning.verdict} />
        </span>
        {weights.length > 0 && <ApplyButton target={target} tuning={tuning} />}
      </div>
      <Card
        title={`${feature}, under ${strategy}`}
        headerContent={<MethodBadge method={after.method} samples={after.samples} />}
        exports={{ name: "tuning", parameters: { feature, strategy }, json: tuning, svgCaption }}
      >
        {isHistogram ? <Histogram table={table} /> : <BarChart table={barTable} />}
        <p class="muted statistics">{statistics.join("; ")}</p>
      </Card>
      {weights.length > 0 && <WeightTable weights={weights} />}
    </>
  );
}

function ApplyButton({ target, tuning }: { target: TuningTarget; tuning: Tuning }) {
  const { isCurrent } = useContext(ResultContext);
  const [failure, setFailure] = useState<{ tuning: Tuning; error: RequestError }>();
  const [isApplying, setIsApplying] = useState(false);
  // A ref, because the second click of a double click can precede the next render.
  const appliedTuningRef = useRef<Tuning | undefined>(undefined);
  // An undo makes the result current again, and then it can be applied again.
  if (!isCurrent) appliedTuningRef.current = undefined;

  async function applyWeights() {
    if (appliedTuningRef.current === tuning) return;
    appliedTuningRef.current = tuning;
    setIsApplying(true);
    const reply = await sendRequest({ kind: "applyTuning", target, weights: tuning.weights }).reply;
    if (!reply || reply.error) appliedTuningRef.current = undefined;
    setFailure(reply?.error && { tuning, error: reply.error });
    setIsApplying(false);
  }

  return (
    <>
      <button
        class="primary"
        disabled={!isCurrent || isApplying || appliedTuningRef.current === tuning}
        onClick={applyWeights}
      >
        {tuning.met ? "Apply weights" : "Apply closest weights"}
      </button>
      {failure?.tuning === tuning && !failure.error.cancelled && (
        <span class="message" role="alert">
          <MessageText text={failure.error.message} />
        </span>
      )}
    </>
  );
}

function WeightTable({ weights }: { weights: Tuning["weights"] }) {
  return (
    <Card title="Weights">
      <table>
        <thead>
          <tr>
            {["Source", "Before", "After"].map((title) => (
              <th key={title} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {weights.map((weight, index) => (
            <tr key={index}>
              <th scope="row">
                <code>{weight.source}</code> <SourceLink reference={weight} />
              </th>
              <td class="code">{weight.before}</td>
              <td class="code">{weight.after}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}
