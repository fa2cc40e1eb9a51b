import { csvParseRows } from "d3-dsv";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { appendParameters, formatCsv, makeDistributionRows } from "../src/panel/exports";
import { makeOutcomeTable } from "../src/panel/tables";
import type { Distribution } from "../src/shared/protocol";

function makeDistribution(
  outcomes: Record<string, string>,
  overrides: Partial<Distribution> = {},
): Distribution {
  return {
    strategy: null,
    method: "exact",
    outcomes: Object.entries(outcomes).map(([value, p]) => ({ value, p })),
    omitted: "0",
    fail: "0",
    diverge: "0",
    unexplored: "0",
    blame: [],
    notes: [],
    ...overrides,
  };
}

const listProbabilities = (result: Distribution) =>
  makeOutcomeTable(result).rows.map(({ label, cells }) => [label, ...cells.map((cell) => cell?.p)]);

test("a value that a series omits is 0 only if the series lists everything", () => {
  const pi = makeDistribution({ A: "1/2", B: "1/4" }, { fail: "1/4" });
  expect(listProbabilities(makeDistribution({ B: "1" }, { strategy: "mine", pi }))).toEqual([
    ["B", "1/4", "1"],
    ["A", "1/2", "0"],
  ]);
  for (const overrides of [{ omitted: "1/3" }, { method: "bounds", unexplored: "1/3" }] as const) {
    expect(
      listProbabilities(makeDistribution({ B: "2/3" }, { strategy: "local", pi, ...overrides }))[1],
    ).toEqual(["A", "1/2", undefined]);
  }
});

test("a strategy that is not absorbing has no series", () => {
  const result = makeDistribution(
    {},
    { strategy: "parent", absorbing: false, pi: makeDistribution({ A: "1" }) },
  );
  expect(listProbabilities(result)).toEqual([["A", "1"]]);
});

test("the CSV accounts for all the probability, and has the method and the bounds", () => {
  const result = makeDistribution({ "[1, 2]": "1/2" }, { method: "bounds", fail: "1/4", unexplored: "1/4" });
  expect(formatCsv(makeDistributionRows(result))).toBe(
    'value,pi (bounds),pi as a decimal,pi low,pi high,pi samples\n"[1, 2]",1/2,0.5,0.5,0.75,\n∅,1/4,0.25,0.25,0.5,\nunexplored,1/4,0.25,,,\n',
  );
});

test("the CSV of an estimate has its intervals, sample count and query", () => {
  const outcomes = [{ value: "A", p: "1", interval: [0.9, 1] as [number, number] }];
  const pi = makeDistribution({ A: "1" });
  const result = makeDistribution({}, { strategy: "local", method: "estimate", samples: 40, outcomes, pi });
  expect(appendParameters(makeDistributionRows(result), { query: "f 1", feature: undefined })).toEqual([
    [
      "value",
      "pi (exact)",
      "pi as a decimal",
      "rho (estimate)",
      "rho as a decimal",
      "rho low",
      "rho high",
      "rho samples",
      "query",
    ],
    ["A", "1", 1, "1", 1, 0.9, 1, 40, "f 1"],
  ]);
});

test("CSV cells round-trip and never start a formula", async () => {
  const text = fc.string({ unit: fc.constantFrom(...'=+-@ \t\r\n",1a') });
  const property = fc.property(text, (cell) => {
    const lines = csvParseRows(formatCsv([[cell, "end"]]));
    expect(lines).toEqual([[expect.toBeOneOf([cell, `'${cell}`]), "end"]]);
    expect(lines[0]?.[0]).not.toMatch(/^\s*([=+@]|-(?!\d+$))/);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
  expect(formatCsv([["-3", "-3+1"]])).toBe("-3,'-3+1\n");
});
