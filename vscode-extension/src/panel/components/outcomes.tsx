/** A distribution's outcomes, as a chart or as a table of the fractions in full. */

import type { ComponentChildren } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import type { Distribution, Method } from "../../shared/protocol";
import { BarChart } from "../charts/bars";
import { BinChart, fitsHistogram, Histogram } from "../charts/histogram";
import {
  describeSeries,
  type ExportParameters,
  formatQuantiles,
  getDistributionParameters,
  makeDistributionRows,
} from "../exports";
import { formatPercent, getQualifier } from "../numbers";
import {
  type Cell,
  makeOutcomeTable,
  listDistributions,
  getRemainderRows,
  getSeries,
  isBinned,
  listSeenOnceValues,
  type Table,
} from "../tables";
import { abbreviateValues } from "../values/abbreviation";
import { MethodBadge } from "./result";
import { Card } from "./card";
import { OptionGroup } from "./controls";
import { OpenValueContext } from "./valueDialog";

const MAX_LABEL_LENGTH = 160;
const MAX_EXAMPLES = 5;
const VIEW_OPTIONS = [
  { value: true, label: "Chart" },
  { value: false, label: "Fractions" },
];

interface OutcomesCardProps {
  title: string;
  exportName: string;
  parameters?: ExportParameters;
  result: Distribution;
  /** Whether integers go along an axis, instead of likeliest first. */
  preferHistogram?: boolean;
  children?: ComponentChildren;
}

export function OutcomesCard({
  title,
  exportName,
  parameters,
  result,
  preferHistogram,
  children,
}: OutcomesCardProps) {
  const [showsChart, setShowsChart] = useState(true);
  const table = useMemo(() => makeOutcomeTable(result), [result]);
  const Chart = isBinned(result) ? BinChart : preferHistogram && fitsHistogram(table) ? Histogram : BarChart;
  const hasChart = showsChart && table.rows.length > 0;
  const distributions = listDistributions(result);
  const isExact = distributions.every(({ method }) => method === "exact");
  const headerContent = (
    <>
      {isExact ? (
        <MethodBadge method="exact" />
      ) : (
        distributions.map((distribution) => (
          <MethodBadge
            key={distribution.strategy}
            method={distribution.method}
            samples={distribution.samples}
            series={distributions.length > 1 ? getSeries(distribution).symbol : undefined}
          />
        ))
      )}
      <OptionGroup label="View" options={VIEW_OPTIONS} value={showsChart} onChange={setShowsChart} />
    </>
  );
  return (
    <Card
      title={title}
      headerContent={headerContent}
      exports={{
        name: exportName,
        parameters: { ...parameters, ...getDistributionParameters(result) },
        getCsvRows: () => makeDistributionRows(result),
        json: result,
        svgCaption: hasChart ? table.series.map(describeSeries) : undefined,
      }}
    >
      {hasChart ? (
        <Chart table={table} />
      ) : (
        (!showsChart || !distributions.at(-1)?.seenOnce) && (
          <FractionTable series={table.series} rows={[...table.rows, ...getRemainderRows(result)]} />
        )
      )}
      {distributions.map(
        (distribution) =>
          distribution.histogram && (
            <p key={distribution.strategy} class="muted statistics">
              {getSeries(distribution).symbol}:{" "}
              {distribution.method === "exact" ? "quantiles" : "estimated quantiles"}{" "}
              {formatQuantiles(distribution)}
            </p>
          ),
      )}
      {children}
      <SeenOnceList result={result} />
    </Card>
  );
}

function SeenOnceList({ result }: { result: Distribution }) {
  const openValue = useContext(OpenValueContext);
  const values = listSeenOnceValues(result).slice(0, MAX_EXAMPLES);
  const distribution = listDistributions(result).at(-1);
  const count = distribution?.seenOnce?.count;
  if (!count || values.length === 0) return null;
  return (
    <>
      <p class="muted">
        {count.toLocaleString("en")} {count === 1 ? "value was" : "values were"} seen once under{" "}
        {getSeries(distribution).symbol}, so there is no percentage. For example:
      </p>
      <ul class="examples">
        {abbreviateValues(values, MAX_LABEL_LENGTH).map((label, index) => (
          <li key={index}>
            <button class="link code" onClick={() => openValue(values[index] ?? "")}>
              {label}
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}

function FractionTable({ series, rows }: Table) {
  const openValue = useContext(OpenValueContext);
  const labels = abbreviateValues(
    rows.map(({ label }) => label),
    MAX_LABEL_LENGTH,
  );
  return (
    <table>
      <thead>
        <tr>
          <th scope="col">Value</th>
          {series.map(({ name }) => (
            <th key={name} scope="col" colSpan={2}>
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ label, cells }, row) => (
          <tr key={row}>
            <th scope="row" class="code">
              {label.length > MAX_LABEL_LENGTH ? (
                <button class="link" onClick={() => openValue(label)}>
                  {labels[row]}
                </button>
              ) : (
                label
              )}
            </th>
            {series.map((columnSeries, column) => (
              <ProbabilityCells
                key={columnSeries.name}
                method={label === "unexplored" ? "exact" : columnSeries.method}
                cell={cells[column]}
              />
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function ProbabilityCells({ method, cell }: { method: Method; cell?: Cell }) {
  if (!cell) {
    return (
      <td colSpan={2} class="muted">
        not among its likeliest
      </td>
    );
  }
  const interval = cell.interval?.map((bound) => `${(100 * bound).toPrecision(3)}%`).join(" to ");
  return (
    <>
      <td class="number muted">{getQualifier(method) + formatPercent(cell.p)}</td>
      <td class="code">
        <div class="fraction">{interval ?? getQualifier(method) + cell.p}</div>
      </td>
    </>
  );
}
