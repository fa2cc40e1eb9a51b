/** The cost of each backtracking strategy, its distance from π, and its Markov chain. */

import { useMemo, useState } from "preact/hooks";
import type { Comparison, Distance, Real, StrategyRow, Trap } from "../../shared/protocol";
import { describeStrategy } from "../../shared/strategies";
import { BarChart } from "../charts/bars";
import { ChainDrawing } from "../charts/chain";
import { DISTANCE_NAMES, listTradeoffPoints, TradeoffChart } from "../charts/tradeoff";
import { Card } from "../components/card";
import { NumberField, OptionGroup } from "../components/controls";
import { AsyncResult, MessageText, MethodBadge, Notes, SourceLink } from "../components/result";
import { describeMethod, describeSeries } from "../exports";
import { useActiveQuery, useCommand } from "../hooks";
import { formatDecimal } from "../numbers";
import type { Table } from "../tables";

const MAX_DRAWN_STATES = 60;
const CSV_COLUMNS = [
  "strategy",
  "absorbing",
  "method",
  "steps",
  "bhattacharyya",
  "kl",
  "cost",
  "samples",
] as const;
const DISTANCE_OPTIONS = Object.entries(DISTANCE_NAMES).map(([value, label]) => ({
  value: value as Distance,
  label,
}));

export function StrategiesSection() {
  const [distance, setDistance] = useState<Distance>("kl");
  const [stepCost, setStepCost] = useState(0.01);
  const state = useCommand("luck.compare", { distance, stepCost });
  return (
    <>
      <div class="row">
        <span class="muted">Cost =</span>
        <OptionGroup label="Distance" options={DISTANCE_OPTIONS} value={distance} onChange={setDistance} />
        <NumberField label="+ steps ×" value={stepCost} step="any" onChange={setStepCost} />
      </div>
      <AsyncResult state={state}>
        {(comparison) => <ComparisonView comparison={comparison} stepCost={stepCost} />}
      </AsyncResult>
    </>
  );
}

function ComparisonView({ comparison, stepCost }: { comparison: Comparison; stepCost: number }) {
  const { strategy: currentStrategy } = useActiveQuery();
  const [selectedStrategy, setSelectedStrategy] = useState<string>();
  const { strategies: rows, cheapest, distance, notes } = comparison;
  const findRow = (name?: string | null) => rows.find((row) => row.strategy === name);
  const selectedRow = findRow(selectedStrategy) ?? findRow(currentStrategy) ?? findRow(cheapest) ?? rows[0];
  const hasChart = listTradeoffPoints(comparison).length > 0;
  const exports = {
    name: "strategies",
    parameters: { distance, stepCost },
    getCsvRows: () => [[...CSV_COLUMNS], ...rows.map((row) => CSV_COLUMNS.map((column) => row[column]))],
    json: comparison,
    svgCaption: hasChart ? rows.map((row) => `${row.strategy}: ${describeMethod(row)}`) : undefined,
  };
  return (
    <>
      <Card title="Distance and cost" exports={exports}>
        {hasChart && <TradeoffChart comparison={comparison} />}
        <ComparisonTable comparison={comparison} />
        <Notes notes={notes} />
      </Card>
      {selectedRow && (
        <>
          <div class="row">
            <span class="muted">In detail</span>
            <OptionGroup
              label="Strategy in detail"
              options={rows.map(({ strategy }) => ({ value: strategy, label: strategy }))}
              value={selectedRow.strategy}
              onChange={setSelectedStrategy}
            />
          </div>
          <StrategyDetail key={selectedRow.strategy} row={selectedRow} />
        </>
      )}
    </>
  );
}

function ComparisonTable({ comparison: { strategies, cheapest, distance } }: { comparison: Comparison }) {
  return (
    <table class="comparison">
      <thead>
        <tr>
          <th scope="col">Strategy</th>
          {["Steps", "Distance", "Cost"].map((name) => (
            <th key={name} scope="col" class="number">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {strategies.map((row) => {
          const qualifier = row.method === "estimate" ? "≈ " : "";
          const formatReal = (value: Real | null) =>
            value === null
              ? "?"
              : value === "Infinity"
                ? "∞"
                : qualifier + (typeof value === "string" ? value : Number(value.toPrecision(3)));
          return (
            <tr key={row.strategy}>
              <th scope="row" title={describeStrategy(row.strategy)}>
                {row.strategy}{" "}
                {row.method !== "unknown" && <MethodBadge method={row.method} samples={row.samples} />}{" "}
                {row.strategy === cheapest && <span class="cheapest">★ cheapest</span>}
              </th>
              {row.absorbing === false || row.method === "unknown" ? (
                <td colSpan={3} class="number muted">
                  {row.absorbing === false ? "backtracking may never end" : "not known"}
                </td>
              ) : (
                <>
                  <td class="number" title={row.steps ? qualifier + row.steps : undefined}>
                    {row.steps ? qualifier + formatDecimal(row.steps) : "?"}
                  </td>
                  <td class="number">{formatReal(row[distance])}</td>
                  <td class="number">{formatReal(row.cost)}</td>
                </>
              )}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function StrategyDetail({ row }: { row: StrategyRow }) {
  const { strategy, note, trap, moved } = row;
  const chainState = useCommand("luck.chain", { strategy, limit: MAX_DRAWN_STATES });
  const movedTable = useMemo(() => makeMovedTable(row), [row]);
  const isChainTooLarge =
    !chainState.isPending &&
    chainState.reply?.error?.diagnostics.some(({ code }) => code === "chain-too-large");
  const chainExports = { name: "chain", parameters: { strategy, method: "exact" }, svgCaption: [] };
  return (
    <>
      <p class="muted">
        {describeStrategy(strategy)}. {note}
      </p>
      {trap && <TrapNotice trap={trap} />}
      {moved.length > 0 && (
        <Card
          title="Values that moved most"
          exports={{ name: "moved", svgCaption: movedTable.series.map(describeSeries) }}
        >
          <BarChart table={movedTable} />
        </Card>
      )}
      {isChainTooLarge ? (
        <Card title="Markov chain">
          <p class="muted">The chain has over {MAX_DRAWN_STATES} states. Use a smaller query to draw it.</p>
        </Card>
      ) : (
        <AsyncResult state={chainState}>
          {(chain) => (
            <Card title="Markov chain" exports={{ ...chainExports, json: chain }}>
              <ChainDrawing chain={chain} />
            </Card>
          )}
        </AsyncResult>
      )}
    </>
  );
}

function makeMovedTable({ strategy, method, samples, moved }: StrategyRow): Table {
  return {
    series: [
      { symbol: "π", name: "π without ∅", method: "exact" },
      {
        symbol: "ρ",
        name: `ρ, under ${strategy}`,
        method: method === "exact" ? "exact" : "estimate",
        samples,
      },
    ],
    rows: moved.map(({ value, p, rho, interval }) => ({
      label: value,
      cells: [{ p }, { p: rho, interval }],
    })),
  };
}

function TrapNotice({ trap: { message, choices, failures, endless } }: { trap: Trap }) {
  return (
    <p class="notice warning">
      <span class="message">
        <MessageText text={message} />
      </span>
      {(endless ? [endless] : choices.length > 0 ? choices : failures).map((reference, index) => (
        <SourceLink key={index} reference={reference} />
      ))}
    </p>
  );
}
