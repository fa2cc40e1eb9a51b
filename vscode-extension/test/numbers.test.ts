import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatProbability, formatDecimal, formatPercent, toNumber } from "../src/panel/numbers";

const repeatZero = (count: number) => "0".repeat(count);

test.each([
  ["0", "0%"],
  ["1", "100%"],
  ["1/3", "33.3%"],
  ["1/5", "20%"],
  ["1/16000", "0.00625%"],
  ["99999/100000", ">99.9%"],
  ["3/100000000", "3×10⁻⁶%"],
  [`7/1${repeatZero(5000)}`, "7×10⁻⁴⁹⁹⁸%"],
  [`1${repeatZero(4999)}1/4${repeatZero(5000)}`, "25%"],
])("formatPercent %#", (p, expected) => expect(formatPercent(p)).toBe(expected));

test.each([
  ["21", "21"],
  ["-16/5", "-3.2"],
  ["1999/2", "1,000"],
  ["1103725", "1,103,725"],
  [`67${repeatZero(47)}`, "6.7×10⁴⁸"],
  [`-67${repeatZero(47)}`, "-6.7×10⁴⁸"],
])("formatDecimal of %s", (fraction, expected) => expect(formatDecimal(fraction)).toBe(expected));

test("a fraction keeps its value however many digits it has", async () => {
  const positive = fc.integer({ min: 1 });
  const property = fc.property(positive, positive, fc.nat(2000), (numerator, denominator, digits) => {
    const scale = 7n ** BigInt(digits);
    expect(
      toNumber(`${BigInt(numerator) * scale}/${BigInt(denominator) * scale}`) / (numerator / denominator),
    ).toBeCloseTo(1, 12);
  });
  await fc.assert(property, { seed: 1 });
});

test("only an exact figure has a fraction and no qualifier", () => {
  expect(formatProbability("1/4", "exact")).toBe("25% · 1/4");
  expect(formatProbability("1/4", "bounds")).toBe("≥ 25%");
  expect(formatProbability("1/4", "estimate")).toBe("≈ 25%");
});
