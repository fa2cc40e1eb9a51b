/** Formats exact fractions. Rounding never turns a probability into 0% or 100%. */

import type { Fraction, Method } from "../shared/protocol";

const FLOAT_DIGITS = 17;
const MAX_FRACTION_LENGTH = 11;
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/** `[m, e]` for m × 10ᵉ, since the numerator and the denominator can overflow a float. */
function toScientific(fraction: Fraction): [number, number] {
  const [numerator = "0", denominator = "1"] = fraction.split("/");
  const parseLeadingDigits = (digits: string) => Number(digits.slice(0, FLOAT_DIGITS));
  const countDroppedDigits = (digits: string) => Math.max(0, digits.length - FLOAT_DIGITS);
  return [
    parseLeadingDigits(numerator) / parseLeadingDigits(denominator),
    countDroppedDigits(numerator) - countDroppedDigits(denominator),
  ];
}

export function toNumber(fraction: Fraction): number {
  const [mantissa, exponent] = toScientific(fraction);
  return mantissa * 10 ** exponent;
}

/** Three significant digits of the fraction times 10 to the `shift`. */
export function formatDecimal(fraction: Fraction, shift = 0): string {
  const [mantissa, exponent] = toScientific(fraction);
  if (mantissa === 0) return "0";
  const [digits, mantissaExponent] = mantissa.toExponential(2).split("e");
  const power = Number(mantissaExponent) + exponent + shift;
  if (power >= 3 && power < 9) return Math.round(mantissa * 10 ** (exponent + shift)).toLocaleString("en");
  if (power >= -4 && power < 3) return String(Number(`${digits}e${power}`));
  const superscript = String(power)
    .replace("-", "⁻")
    .replace(/\d/g, (digit) => SUPERSCRIPTS.charAt(Number(digit)));
  return `${Number(digits)}×10${superscript}`;
}

export function formatPercent(p: Fraction): string {
  const rounded = formatDecimal(p, 2);
  return rounded === "100" && p !== "1" ? ">99.9%" : `${rounded}%`;
}

/** The prefix that marks a figure as a bound or an estimate. */
export function getQualifier(method: Method): string {
  return { exact: "", bounds: "≥ ", estimate: "≈ " }[method];
}

/** A percentage, with the fraction if that is exact and at most `MAX_FRACTION_LENGTH` long. */
export function formatProbability(p: Fraction, method: Method): string {
  const showsFraction = method === "exact" && p.includes("/") && p.length <= MAX_FRACTION_LENGTH;
  return `${getQualifier(method)}${formatPercent(p)}${showsFraction ? ` · ${p}` : ""}`;
}

export function isInteger(value: string): boolean {
  return /^-?\d+$/.test(value);
}
