/** π and ρ joined by value, for charts, tables and exports. */

import type {
  Distribution,
  Field,
  Fields,
  Fraction,
  Histogram,
  Interval,
  Method,
  Note,
} from "../shared/protocol";

export interface Series {
  symbol: "π" | "ρ" | "uniform" | "before" | "after";
  name: string;
  method: Method;
  samples?: number;
}

export interface Cell {
  p: Fraction;
  interval?: Interval;
}

export interface Row {
  label: string;
  /** One for each series. Undefined where a series does not list the value. */
  cells: (Cell | undefined)[];
}

export interface Table {
  series: Series[];
  rows: Row[];
}

/** The probability that is in no listed outcome. */
const REMAINDER_FIELDS = [
  ["omitted", "other values"],
  ["fail", "∅"],
  ["diverge", "endless"],
  ["unexplored", "unexplored"],
] as const;

/** π, then ρ if there is one. */
export function listDistributions(result: Distribution): Distribution[] {
  const distributions = [result.pi, result, result.rho].filter((distribution) => distribution !== undefined);
  return distributions.filter((distribution) => distribution.absorbing !== false);
}

/** The notes of π and ρ, without duplicates. */
export function mergeNotes({ pi, rho, notes }: Distribution): Note[] {
  return [
    ...new Map(
      [...(pi?.notes ?? []), ...notes, ...(rho?.notes ?? [])].map((note) => [JSON.stringify(note), note]),
    ).values(),
  ];
}

export function getSeries({ strategy, method, samples }: Distribution): Series {
  return strategy === null
    ? { symbol: "π", name: "π, one run", method, samples }
    : { symbol: "ρ", name: `ρ, under ${strategy}`, method, samples };
}

function listBinLabels(histogram?: Histogram): string[] {
  return histogram?.bins.map(({ low, high }) => (low === high ? low : `${low}..${high}`)) ?? [];
}

/** Whether the rows of its table are ranges of integers. */
export function isBinned(result: Distribution): boolean {
  return listDistributions(result).some(({ histogram }) => histogram);
}

/** `result` itself, or its ρ and its π apart if their bins differ, so that no table can hold both. */
export function splitByBins(result: Distribution): Distribution[] {
  const distributions = listDistributions(result);
  const binLists = new Set(distributions.map(({ histogram }) => listBinLabels(histogram).join()));
  if (binLists.size < 2) return [result];
  const { depth, intRange, raised } = result;
  return distributions
    .toReversed()
    .map((distribution) => ({ ...distribution, depth, intRange, raised, pi: undefined, rho: undefined }));
}

/** Bins if there are any, and otherwise values in the order of ρ, because tests sample from ρ. */
export function makeOutcomeTable(result: Distribution): Table {
  const distributions = listDistributions(result);
  if (isBinned(result)) {
    return {
      series: distributions.map(getSeries),
      rows: listBinLabels(distributions[0]?.histogram).map((label, index) => ({
        label,
        cells: distributions.map(({ histogram }) => histogram?.bins[index]),
      })),
    };
  }
  const lookups = distributions.map((distribution) => {
    const outcomesByValue = new Map(distribution.outcomes.map((outcome) => [outcome.value, outcome]));
    const isComplete = distribution.method === "exact" && distribution.omitted === "0";
    return (value: string): Cell | undefined =>
      outcomesByValue.get(value) ?? (isComplete ? { p: "0" } : undefined);
  });
  const values = new Set(
    distributions.toReversed().flatMap((distribution) => distribution.outcomes.map(({ value }) => value)),
  );
  return {
    series: distributions.map(getSeries),
    rows: [...values].map((label) => ({ label, cells: lookups.map((lookup) => lookup(label)) })),
  };
}

/** Examples of the values that have no frequency, from ρ if there is one. */
export function listSeenOnceValues(result: Distribution): string[] {
  if (isBinned(result)) return [];
  const listedValues = new Set(makeOutcomeTable(result).rows.map(({ label }) => label));
  return (
    listDistributions(result)
      .at(-1)
      ?.seenOnce?.values.filter((value) => !listedValues.has(value)) ?? []
  );
}

export function getRemainderRows(result: Distribution): Row[] {
  // Bins include the omitted values.
  const rows = REMAINDER_FIELDS.slice(isBinned(result) ? 1 : 0).map(([field, label]) => ({
    label,
    cells: listDistributions(result).map((distribution) => ({ p: distribution[field] })),
  }));
  return rows.filter(({ cells }) => cells.some(({ p }) => p !== "0"));
}

/** ρ, and the uniform distribution over the solutions if those can be counted. */
export function makeFieldTable({ bins }: Field, { strategy, method, samples, uniform }: Fields): Table {
  const series: Series[] = [
    { symbol: "ρ", name: `ρ, under ${strategy}`, method, samples: samples ?? undefined },
  ];
  const hasUniform = uniform !== null && bins.some((bin) => bin.uniform !== null);
  if (hasUniform)
    series.push({
      symbol: "uniform",
      name: "uniform",
      method: uniform.method,
      samples: uniform.samples ?? undefined,
    });
  return {
    series,
    rows: bins.map((bin) => ({
      label: bin.label,
      cells: hasUniform ? [bin, { p: bin.uniform ?? "0" }] : [bin],
    })),
  };
}
