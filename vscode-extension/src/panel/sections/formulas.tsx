/** The distribution as formulas in one constant, with a slider for its value. */

import { useState } from "preact/hooks";
import type { Formulas } from "../../shared/protocol";
import { Card } from "../components/card";
import { OptionGroup, TextField } from "../components/controls";
import { OutcomesCard } from "../components/outcomes";
import { AsyncResult, Notes } from "../components/result";
import { useActiveQuery, useCommand } from "../hooks";
import { formatDecimal, formatProbability } from "../numbers";
import { getSeries } from "../tables";

const MAX_VALUES = 10;
const MAX_FEATURE_VALUES = 100;

export function FormulasSection() {
  const state = useCommand("luck.constants", {});
  const [selectedSymbol, setSelectedSymbol] = useState<string>();
  const [feature, setFeature] = useState<string>();
  return (
    <AsyncResult state={state}>
      {({ constants }) => {
        const symbol = constants.find((name) => name === selectedSymbol) ?? constants[0];
        if (symbol === undefined) {
          return (
            <p class="notice">
              <span>
                Name a weight to see its formulas: write <code>fun stop = 2</code>, and then{" "}
                <code>| stop % Empty</code> in a <code>case</code>.
              </span>
            </p>
          );
        }
        const options = constants.map((name) => ({ value: name, label: name }));
        return (
          <>
            <div class="row">
              <span class="muted">Symbol</span>
              <OptionGroup label="Symbol" options={options} value={symbol} onChange={setSelectedSymbol} />
              <TextField
                label="Feature of the formulas"
                placeholder="A feature, such as @size"
                value={feature}
                onEnter={setFeature}
              />
              {feature && <button onClick={() => setFeature(undefined)}>Show values</button>}
            </div>
            <SymbolResult key={symbol} symbol={symbol} feature={feature} />
          </>
        );
      }}
    </AsyncResult>
  );
}

function SymbolResult({ symbol, feature }: { symbol: string; feature?: string }) {
  const { strategy } = useActiveQuery();
  const top = feature ? MAX_FEATURE_VALUES : MAX_VALUES;
  const state = useCommand("luck.distribution", { symbols: [symbol], strategy, feature, top });
  return (
    <AsyncResult state={state}>
      {(result) =>
        result.absorbing === false ? (
          <Notes notes={result.notes} />
        ) : (
          <>
            <SweepSlider symbol={symbol} result={result as Formulas} />
            <FormulaTable result={result as Formulas} />
          </>
        )
      }
    </AsyncResult>
  );
}

function SweepSlider({ symbol, result }: { symbol: string; result: Formulas }) {
  const [selectedValue, setSelectedValue] = useState<string>();
  const points = result.sweeps[symbol] ?? [];
  const findPoint = (value?: string) => points.find((candidate) => candidate.value === value);
  const point = findPoint(selectedValue) ?? findPoint(result.symbols[symbol]);
  if (!point) return null;
  const statistics = [
    point.mean && `mean ${formatDecimal(point.mean)}`,
    point.omitted !== "0" && `${formatProbability(point.omitted, point.method)} in values not shown`,
    point.fail !== "0" && `∅ ${formatProbability(point.fail, point.method)}`,
    point.absorbing === false && "backtracking may never end, so there is no ρ",
    point.recomputed && "computed for this value; the formulas do not apply here",
  ].filter(Boolean);
  const assignment = `${symbol} = ${point.value}`;
  return (
    <>
      <label class="row">
        <span class="code slider-value">{assignment}</span>
        <input
          type="range"
          aria-label={symbol}
          aria-valuetext={point.value}
          max={points.length - 1}
          value={points.indexOf(point)}
          onInput={({ currentTarget }) => setSelectedValue(points[currentTarget.valueAsNumber]?.value)}
        />
      </label>
      <OutcomesCard
        title={result.feature ?? "Values"}
        exportName="distribution"
        parameters={{ feature: result.feature, constant: assignment }}
        result={point}
        preferHistogram
      >
        <p class="muted statistics">{statistics.join("; ")}</p>
      </OutcomesCard>
    </>
  );
}

function FormulaTable({ result }: { result: Formulas }) {
  return (
    <Card title="Formulas" exports={{ name: "formulas", json: { ...result, sweeps: undefined } }}>
      <table>
        <thead>
          <tr>
            <th scope="col">Of</th>
            <th scope="col">
              {getSeries(result).name}, where {result.domain}
            </th>
          </tr>
        </thead>
        <tbody>
          {result.formulas.map(({ label, text }, index) => (
            <tr key={index}>
              <th scope="row" class="code formula-label">
                {label}
              </th>
              <td class="code">
                <div class="fraction">{text}</div>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <Notes notes={result.notes} />
    </Card>
  );
}
