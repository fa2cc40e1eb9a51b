import * as fc from "fast-check";
import { expect, test } from "vitest";
import { layOutValue } from "../src/panel/charts/valueLayout";
import type { ValueNode } from "../src/shared/protocol";

const measureText = (text: string) => 7 * text.length;
const makeNode = (label: string, parent: number | null): ValueNode => ({
  label,
  kind: /\d/.test(label) ? "integer" : "constructor",
  parent,
});

test("only a constructor's leading integers join its label", () => {
  const nodes = [makeNode("Node", null), makeNode("1", 0), makeNode("Empty", 0), makeNode("2", 0)];
  expect(layOutValue(nodes, measureText).layoutNodes.map(({ data }) => data.text)).toEqual([
    "Node 1",
    "Empty",
    "2",
  ]);
});

test("no two nodes overlap", async () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(), fc.nat(20)), { maxLength: 40 }), (shape) => {
    const descendants = shape.map(([parent, length], index) =>
      makeNode("C".repeat(length + 1), parent % (index + 1)),
    );
    const { layoutNodes } = layOutValue([makeNode("Root", null), ...descendants], measureText);
    expect(layoutNodes).toHaveLength(shape.length + 1);
    for (const a of layoutNodes) {
      for (const b of layoutNodes.filter((other) => other !== a && other.y === a.y)) {
        expect(Math.abs(a.x - b.x)).toBeGreaterThan(
          (measureText(a.data.text) + measureText(b.data.text)) / 2,
        );
      }
    }
  });
  await fc.assert(property, { seed: 1 });
});
