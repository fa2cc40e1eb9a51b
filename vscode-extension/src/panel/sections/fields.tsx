/** The distribution of each field of the values, beside the uniform distribution over the solutions. */

import { useMemo, useState } from "preact/hooks";
import type { Field, Fields, Method, Real } from "../../shared/protocol";
import { BarChart } from "../charts/bars";
import { BinChart } from "../charts/histogram";
import { Card } from "../components/card";
import { AsyncResult, MethodBadge, Notes, SourceLink } from "../components/result";
import { describeMethod, getRaisedSettings, makeTableRows } from "../exports";
import { useActiveQuery, useCommand } from "../hooks";
import { formatDecimal } from "../numbers";
import { makeFieldTable } from "../tables";

/** As in the `skewed-field` warning. */
const MIN_REPORTED_SKEW = 0.25;
const POSITION = /\[\d+\]/;

export function FieldsSection() {
  const { strategy } = useActiveQuery();
  const state = useCommand("luck.fields", { strategy });
  return <AsyncResult state={state}>{(result) => <FieldList result={result} />}</AsyncResult>;
}

function FieldList({ result }: { result: Fields }) {
  const { strategy, method, samples, uniform, fields, notes } = result;
  const [showsPositions, setShowsPositions] = useState(false);
  const shownFields = fields.filter(({ path }) => showsPositions || !POSITION.test(path));
  const hiddenCount = fields.length - shownFields.length;
  return (
    <>
      <div class="row">
        <MethodBadge method={method} samples={samples} series={`ρ under ${strategy}`} />
        {uniform && (
          <MethodBadge
            method={uniform.method}
            samples={uniform.samples}
            series={`uniform over ${formatDecimal(uniform.solutions)} solutions`}
          />
        )}
      </div>
      <Notes notes={notes} />
      {fields.length === 0 && <p class="muted">The values have no fields.</p>}
      <div class="fields">
        {shownFields.map((field) => (
          <FieldCard key={field.path} field={field} result={result} />
        ))}
      </div>
      {hiddenCount > 0 && (
        <button class="link" onClick={() => setShowsPositions(true)}>
          Show {hiddenCount} fields by position in their list
        </button>
      )}
    </>
  );
}

function FieldCard({ field, result }: { field: Field; result: Fields }) {
  const { path, kind, mean, uniformMean, perValue, skew, occurrences } = field;
  const table = useMemo(() => makeFieldTable(field, result), [field, result]);
  const statistics = [
    mean !== null && kind !== "character" && `mean ${formatMean(mean, result.method)}`,
    uniformMean !== null &&
      kind !== "character" &&
      result.uniform &&
      `uniform mean ${formatMean(uniformMean, result.uniform.method)}`,
    perValue !== 1 && `${formatMean(perValue, result.method)} in a value on average`,
  ].filter(Boolean);
  const headerContent = (
    <>
      {(skew ?? 0) >= MIN_REPORTED_SKEW && <span class="badge">far from uniform</span>}
      <SourceLink reference={occurrences.find(({ location }) => location) ?? {}} />
    </>
  );
  const exports = {
    name: "field",
    parameters: { field: path, strategy: result.strategy, ...getRaisedSettings(result) },
    getCsvRows: () => makeTableRows(table),
    json: { ...result, fields: [field] },
    svgCaption: table.series.map((series) => `${series.name}: ${describeMethod(series)}`),
  };
  return (
    <Card title={path} headerContent={headerContent} exports={exports}>
      {kind === "constructor" ? <BarChart table={table} /> : <BinChart table={table} />}
      <p class="muted statistics">{statistics.join("; ")}</p>
    </Card>
  );
}

function formatMean(mean: Real, method: Method): string {
  const text = typeof mean === "string" ? mean : mean.toLocaleString("en", { maximumSignificantDigits: 4 });
  return method === "exact" ? text : `≈ ${text}`;
}
