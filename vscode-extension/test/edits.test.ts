import * as fc from "fast-check";
import { expect, test } from "vitest";
import { advancePosition, diffTexts, mapLocation } from "../src/shared/edits";

const URI = "file:///c%3A/My%20Project/a.luck";

function locateMarker(text: string, uri = URI) {
  const start = advancePosition({ line: 0, character: 0 }, text.slice(0, text.indexOf("MARKER")));
  return { uri, range: { start, end: advancePosition(start, "MARKE") } };
}

test("a location follows its text through edits before and after it", async () => {
  const filler = fc.string({ unit: fc.constantFrom("a", "b", "\n", "\r\n", "🎲") });
  const property = fc.property(filler, filler, filler, filler, (prefix, suffix, newPrefix, newSuffix) => {
    const [first, second] = [`${prefix}MARKER${suffix}`, `${newPrefix}MARKER${suffix}`];
    const third = `${newPrefix}MARKER${newSuffix}`;
    const edits = [diffTexts(first, second), diffTexts(second, third)].map((replacement, index) => ({
      index,
      uri: URI,
      replacements: [replacement],
    }));
    expect(mapLocation(locateMarker(first), edits)).toEqual(locateMarker(third));
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("an edit applies only to its own document, however the URI is encoded", () => {
  const edits = [{ index: 0, uri: URI, replacements: [diffTexts("MARKER", "\nMARKER")] }];
  const getLine = (uri: string) => mapLocation(locateMarker("MARKER", uri), edits).range.start.line;
  expect(getLine("file:///c:/My%20Project/a.luck")).toBe(1);
  expect(getLine("file:///c:/My%20Project/b.luck")).toBe(0);
});
