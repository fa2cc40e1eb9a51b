import * as fc from "fast-check";
import { expect, test } from "vitest";
import { abbreviateValues } from "../src/panel/values/abbreviation";
import { parseShares } from "../src/panel/values/shares";
import { formatValue, parseValue, type Term } from "../src/panel/values/structure";

const { value: printedValue } = fc.letrec<{ value: string; operand: string }>((tie) => ({
  operand: fc.oneof(
    { depthSize: "small" },
    fc.constantFrom("Leaf", "7", "(-1)", "[]", "','", "'\\''", '"a, (b\\" ]"'),
    tie("value").map((value) => `(${value})`),
    fc.array(tie("value"), { maxLength: 4 }).map((items) => `[${items.join(", ")}]`),
  ),
  value: fc.oneof(
    tie("operand"),
    fc.array(tie("operand"), { minLength: 1, maxLength: 3 }).map((fields) => `Node' ${fields.join(" ")}`),
  ),
}));

const format = (text: string, width: number) => formatValue(parseValue(text) as Term, width);

test("abbreviations fit their length, and differ if the values do", async () => {
  const longText = fc
    .array(fc.constantFrom("Node Black 1 Leaf Leaf ", "Leaf ", "7"))
    .map((parts) => parts.join(""));
  const property = fc.property(
    fc.uniqueArray(longText),
    fc.integer({ min: 10, max: 120 }),
    (values, maxLength) => {
      const labels = abbreviateValues(values, maxLength);
      expect(new Set(labels).size).toBe(values.length);
      for (const label of labels) expect(label.length).toBeLessThanOrEqual(maxLength);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("an abbreviation shows where its value differs", () => {
  const values = ["Red", "Blue"].map((color) => `Tree ${"a".repeat(100)} ${color} ${"z".repeat(100)}`);
  expect(abbreviateValues([...values, "Leaf"], 30)).toEqual([
    "Tree aaaaaaaaa…aaaaaa Red zzz…",
    "Tree aaaaaaaaa…aaaaaa Blue zz…",
    "Leaf",
  ]);
});

test("formatting changes only whitespace, and none inside a string", async () => {
  const property = fc.property(printedValue, fc.integer({ min: 5, max: 60 }), (text, width) => {
    const formatted = format(text, width);
    expect(formatted.replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
    expect(formatted.split('"a, (b\\" ]"')).toHaveLength(text.split('"a, (b\\" ]"').length);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a term that exceeds the width has a line for each child", () => {
  expect(format("Node Red 3 (Node Black 1 Leaf Leaf) (Array [Number 1, Text [97, 98]])", 30)).toBe(
    "Node Red 3\n  (Node Black 1 Leaf Leaf)\n  (Array\n    [Number 1, Text [97, 98]])",
  );
});

test("a value that is 100,000 deep is not parsed", () => {
  expect(parseValue(`${"S (".repeat(100_000)}Z${")".repeat(100_000)}`)).toBeUndefined();
});

test.each([
  ["0=10%, 1=20%", ["0=10%", "1=20%"]],
  ["0=10%;1=20%;", ["0=10%", "1=20%"]],
  ["[1, 2]=1/3, (1, True)=0.5", ["[1, 2]=1/3", "(1, True)=0.5"]],
  [`"a,=("=10%, ','=20%, Node'=5%`, ['"a,=("=10%', "','=20%", "Node'=5%"]],
])("the shares in %s", (text, expected) => expect(parseShares(text)).toEqual(expected));

test.each(["0=12,5%", "0=10% 1=20%", "10%, 20%", ";"])("%s is not a list of shares", (text) => {
  expect(() => parseShares(text)).toThrow("Expected value=share");
});
