/** The layout of a value that is drawn as a tree. */

import { hierarchy, tree } from "d3-hierarchy";
import type { ValueNode } from "../../shared/protocol";

interface LayoutNode {
  text: string;
  kind: ValueNode["kind"];
  children: LayoutNode[];
}

export const LEVEL_HEIGHT = 42;
const GAP = 8;

/** A constructor's leading integers join its label, so that `Node 3 l r` has the two expected children. */
function buildHierarchy(nodes: ValueNode[]): LayoutNode | undefined {
  const layoutNodes: LayoutNode[] = [];
  for (const { label, kind, parent } of nodes) {
    const layoutNode = { text: label, kind, children: [] };
    const parentNode = parent === null ? undefined : layoutNodes[parent];
    if (parentNode?.kind === "constructor" && kind === "integer" && parentNode.children.length === 0)
      parentNode.text += ` ${label}`;
    else parentNode?.children.push(layoutNode);
    layoutNodes.push(layoutNode);
  }
  return layoutNodes[0];
}

/** Each node's `x` is its center. The drawing spans from `left` to `right`. */
export function layOutValue(nodes: ValueNode[], measureText: (text: string) => number) {
  const root = tree<LayoutNode>()
    .nodeSize([1, LEVEL_HEIGHT])
    .separation((a, b) => (measureText(a.data.text) + measureText(b.data.text)) / 2 + GAP)(
    hierarchy(buildHierarchy(nodes) as LayoutNode),
  );
  const layoutNodes = root.descendants();
  return {
    layoutNodes,
    links: root.links(),
    left: Math.min(...layoutNodes.map(({ x, data }) => x - measureText(data.text) / 2)),
    right: Math.max(...layoutNodes.map(({ x, data }) => x + measureText(data.text) / 2)),
    bottom: root.height * LEVEL_HEIGHT,
  };
}
