import { linkVertical } from "d3-shape";
import type { ValueNode } from "../../shared/protocol";
import { CHARACTER_WIDTH } from "./chart";
import { Drawing } from "./drawing";
import { layOutValue } from "./valueLayout";

const HALF_HEIGHT = 11;
const MARGIN = 2;
const measureText = (text: string) => text.length * CHARACTER_WIDTH + 12;
const makeLinkPath = linkVertical();

/** A value, drawn as a tree. */
export function ValueDrawing({ nodes }: { nodes: ValueNode[] }) {
  const { layoutNodes, links, left, right, bottom } = layOutValue(nodes, measureText);
  const [width, height] = [right - left + 2 * MARGIN, bottom + 2 * (HALF_HEIGHT + MARGIN)];
  return (
    <Drawing
      label="The value as a tree"
      left={left - MARGIN}
      top={-HALF_HEIGHT - MARGIN}
      width={width}
      height={height}
    >
      {links.map(({ source, target }, index) => (
        <path
          key={index}
          class="edge"
          d={
            makeLinkPath({
              source: [source.x, source.y + HALF_HEIGHT],
              target: [target.x, target.y - HALF_HEIGHT],
            }) ?? ""
          }
        />
      ))}
      {layoutNodes.map(({ x, y, data: { text, kind, children } }, index) => (
        <g
          key={index}
          class={`node ${kind === "constructor" && children.length === 0 && !text.includes(" ") ? "leaf" : "branch"}`}
          transform={`translate(${x},${y})`}
        >
          <rect
            x={-measureText(text) / 2}
            y={-HALF_HEIGHT}
            width={measureText(text)}
            height={2 * HALF_HEIGHT}
            rx={6}
          />
          <text dy="0.35em" text-anchor="middle">
            {text}
          </text>
        </g>
      ))}
    </Drawing>
  );
}
