import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from "@dagrejs/dagre";
import { curveBasis, line } from "d3-shape";
import { useMemo } from "preact/hooks";
import type { Chain, ChainEntry, ChainState } from "../../shared/protocol";
import { useReveal } from "../components/result";
import { formatPercent } from "../numbers";
import { truncate } from "../values/abbreviation";
import { CHARACTER_WIDTH } from "./chart";
import { Drawing } from "./drawing";

const makeCurve = line<{ x: number; y: number }>(
  ({ x }) => x,
  ({ y }) => y,
).curve(curveBasis);

function layOutChain({ transient, final, q, r }: Chain) {
  const graph = new Graph<
    GraphLabel,
    NodeLabel & { state: ChainState; text: string },
    EdgeLabel & { text: string; isBacktrack: boolean }
  >();
  graph.setGraph({ nodesep: 18, ranksep: 34, marginx: 8, marginy: 8 });
  const states = [...transient, ...final];
  states.forEach((state, index) => {
    const text = state.kind === "failure" ? "∅" : truncate(state.label, 22);
    graph.setNode(String(index), { state, text, width: text.length * CHARACTER_WIDTH + 20, height: 26 });
  });
  const toFinal = r.map(([row, column, p]): ChainEntry => [row, transient.length + column, p]);
  for (const [from, to, p] of [...q, ...toFinal]) {
    const text = p === "1" ? "" : p.length > 7 ? formatPercent(p) : p;
    const isBacktrack = states[from]?.kind === "failure";
    graph.setEdge(String(from), String(to), {
      text,
      isBacktrack,
      width: text.length * CHARACTER_WIDTH,
      height: 12,
      labeloffset: 4,
    });
  }
  layout(graph);
  return graph;
}

/** A Markov chain's states and transitions. Each state links to its source. */
export function ChainDrawing({ chain }: { chain: Chain }) {
  const graph = useMemo(() => layOutChain(chain), [chain]);
  const reveal = useReveal();
  const { width = 0, height = 0 } = graph.graph();
  return (
    <Drawing label="The states and transitions" width={width} height={height}>
      <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
        <path d="M0,0L8,4L0,8Z" class="arrowhead" />
      </marker>
      {graph.edges().map((edge) => {
        const { points = [], x, y, text, isBacktrack } = graph.edge(edge);
        return (
          <g key={`${edge.v} ${edge.w}`}>
            <path
              class={isBacktrack ? "edge backtrack" : "edge"}
              d={makeCurve(points) ?? ""}
              marker-end="url(#arrow)"
            />
            <text class="edge-label" x={x} y={y} dy="0.35em" text-anchor="middle">
              {text}
            </text>
          </g>
        );
      })}
      {graph.nodes().map((id) => {
        const { state, text, x, y, width, height } = graph.node(id);
        return (
          <g
            key={id}
            class={`node ${state.kind} ${state.trapped ? "trapped" : ""} ${id === "0" ? "initial" : ""}`}
            transform={`translate(${x},${y})`}
            {...(state.location && { role: "link", tabindex: 0 })}
            onClick={() => reveal(state.location)}
            onKeyDown={({ key }) => key === "Enter" && reveal(state.location)}
          >
            <title>{`${state.label}\n${state.memory}`}</title>
            <rect
              x={-width / 2}
              y={-height / 2}
              width={width}
              height={height}
              rx={state.kind === "choice" ? 4 : 13}
            />
            <text dy="0.35em" text-anchor="middle">
              {text}
            </text>
          </g>
        );
      })}
    </Drawing>
  );
}
