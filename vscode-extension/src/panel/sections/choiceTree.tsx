/** The choice tree. A node's children are requested when it is expanded, one page at a time. */

import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Count, Location, TreeChild, TreeNode } from "../../shared/protocol";
import { Card } from "../components/card";
import { AsyncResult, REASON_DESCRIPTIONS, useReveal } from "../components/result";
import { OpenValueContext } from "../components/valueDialog";
import { useActiveQuery, useCommand } from "../hooks";
import { formatDecimal, formatPercent, formatProbability, toNumber } from "../numbers";
import { truncate } from "../values/abbreviation";

const PAGE_SIZE = 50;
const MAX_FRACTION_LENGTH = 7;
const MAX_DESCRIPTION_LENGTH = 300;

export function ChoiceTreeSection() {
  const { query } = useActiveQuery();
  const state = useCommand("luck.tree", { path: [], start: 0, count: 1 });
  return (
    <Card title="All paths of one run">
      <p class="muted">Each row is an option and what follows it. Click one to see its source.</p>
      <AsyncResult state={state}>
        {(root) => (
          <div role="tree" aria-label="Choice tree" onKeyDown={moveFocus}>
            <TreeItem key={query} node={{ ...root, index: 0, label: query, q: "1" }} path={[]} />
          </div>
        )}
      </AsyncResult>
    </Card>
  );
}

/** Handles the keys that move between rows. Each row handles its own expansion. */
function moveFocus(event: KeyboardEvent): void {
  const rows = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("[role=treeitem]")];
  const row = event.target as HTMLElement;
  const index = rows.indexOf(row);
  const nextRow = {
    ArrowDown: rows[index + 1],
    ArrowUp: rows[index - 1],
    ArrowRight: row.ariaExpanded === "true" ? rows[index + 1] : undefined,
    ArrowLeft: row.closest("[role=group]")?.previousElementSibling as HTMLElement | undefined,
    Home: rows[0],
    End: rows.at(-1),
  }[event.key];
  if (!nextRow) return;
  event.preventDefault();
  nextRow.focus();
}

interface TreeItemProps {
  node: TreeChild;
  path: Count[];
  /** The location of the choice that this node is an option of. A value has none of its own. */
  parentLocation?: Location | null;
}

function TreeItem({ node, path, parentLocation }: TreeItemProps) {
  const [isExpanded, setIsExpanded] = useState(path.length === 0);
  const reveal = useReveal();
  const openValue = useContext(OpenValueContext);
  const isExpandable = node.kind === "choice";
  const location = node.location ?? parentLocation;
  const description = truncate(describeNode(node), MAX_DESCRIPTION_LENGTH);
  const showValue = () => node.value !== undefined && openValue(node.value);

  function handleKeyDown(event: KeyboardEvent) {
    const toggleKeys = [" ", isExpanded ? "ArrowLeft" : "ArrowRight"];
    if (isExpandable && toggleKeys.includes(event.key)) setIsExpanded(!isExpanded);
    else if (event.key === " ") showValue();
    else if (event.key === "Enter") reveal(location);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <>
      <div
        role="treeitem"
        class={node.kind}
        aria-level={path.length + 1}
        aria-expanded={isExpandable ? isExpanded : undefined}
        tabIndex={path.length === 0 ? 0 : -1}
        onKeyDown={handleKeyDown}
        onDblClick={showValue}
        onClick={() => {
          setIsExpanded(true);
          reveal(location);
        }}
      >
        <span
          class="expander"
          onClick={(event) => {
            event.stopPropagation();
            setIsExpanded(!isExpanded);
          }}
        />
        {path.length > 0 && (
          <span class="edge-probability" title={`This option's share of its choice: ${node.q}`}>
            {node.q.length > MAX_FRACTION_LENGTH ? formatPercent(node.q) : node.q}
          </span>
        )}
        <span class="node-label code" title={description}>
          <strong>{node.label === ":" ? "_ : _" : node.label}</strong>{" "}
          <span class="node-description">{description}</span>
        </span>
        <span class="number muted" title={node.p}>
          <span class="wide-only">{formatProbability(node.p, "exact")}</span>
          <span class="narrow-only">{formatPercent(node.p)}</span>
        </span>
        <meter class={`${node.kind} wide-only`} aria-hidden="true" value={toNumber(node.p)} />
      </div>
      {isExpandable && isExpanded && (
        <div role="group">
          <ChildPage path={path} start={0} />
        </div>
      )}
    </>
  );
}

function describeNode({ kind, source, value, reason }: TreeNode): string {
  return {
    choice: `→ ${source ?? "a draw"}`,
    value: `⇒ ${value}`,
    fail: `⇒ ∅ ${reason ? REASON_DESCRIPTIONS[reason] : ""}`,
    endless: "⇒ never ends",
    unexplored: "… not reached within the time limit",
  }[kind];
}

function ChildPage({ path, start }: { path: Count[]; start: number }) {
  const state = useCommand("luck.tree", { path, start, count: PAGE_SIZE });
  const [showsNextPage, setShowsNextPage] = useState(false);
  const pageRef = useRef<HTMLDivElement>(null);
  const nextStart = start + PAGE_SIZE;
  const isLoaded = state.reply !== undefined;

  // "Show more" disappears when it is activated. Its page holds the focus until it has a row to pass it to.
  useLayoutEffect(() => {
    if (start > 0) pageRef.current?.focus();
  }, [start]);
  useLayoutEffect(() => {
    const page = pageRef.current;
    if (isLoaded && page === document.activeElement)
      page?.querySelector<HTMLElement>("[role=treeitem]")?.focus();
  }, [isLoaded]);

  return (
    <div ref={pageRef} tabIndex={-1}>
      <AsyncResult state={state}>
        {({ children, width, location }) => (
          <>
            {children.map((child) => (
              <TreeItem
                key={child.index}
                node={child}
                path={[...path, child.index]}
                parentLocation={location}
              />
            ))}
            {Number(width) > nextStart &&
              (showsNextPage ? (
                <ChildPage path={path} start={nextStart} />
              ) : (
                <button role="treeitem" class="link" tabIndex={-1} onClick={() => setShowsNextPage(true)}>
                  Show more of these {formatDecimal(String(width))} options
                </button>
              ))}
          </>
        )}
      </AsyncResult>
    </div>
  );
}
