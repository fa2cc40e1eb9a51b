/** A modal dialog that shows one value in full, formatted or as a collapsible tree. */

import { type ComponentChildren, createContext } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { CHARACTER_WIDTH } from "../charts/chart";
import { postMessage } from "../host";
import { truncate } from "../values/abbreviation";
import { formatValue, parseValue, stripParentheses, type Term } from "../values/structure";
import { OptionGroup } from "./controls";

const VIEW_OPTIONS = [
  { value: "formatted", label: "Formatted" },
  { value: "tree", label: "Tree" },
];
const MAX_COLUMNS = 100;
const HORIZONTAL_PADDING = 70;
const EXPANDED_DEPTH = 2;
const MAX_PREVIEW_LENGTH = 200;

/** Provides the function that opens a value in the dialog. */
export const OpenValueContext = createContext<(value: string) => void>(() => {});

export function ValueDialogProvider({ children }: { children: ComponentChildren }) {
  const [value, setValue] = useState<string>();
  return (
    <OpenValueContext.Provider value={setValue}>
      {children}
      {value !== undefined && <ValueDialog value={value} onClose={() => setValue(undefined)} />}
    </OpenValueContext.Provider>
  );
}

function ValueDialog({ value, onClose }: { value: string; onClose: () => void }) {
  const dialogRef = useRef<HTMLDialogElement>(null);
  const [view, setView] = useState("formatted");
  const term = useMemo(() => parseValue(value), [value]);
  const columnCount = Math.min(
    MAX_COLUMNS,
    Math.floor((window.innerWidth - HORIZONTAL_PADDING) / CHARACTER_WIDTH),
  );
  const formatted = useMemo(
    () => (term ? formatValue(term, columnCount) : value),
    [term, columnCount, value],
  );
  useLayoutEffect(() => dialogRef.current?.showModal(), []);
  return (
    <dialog ref={dialogRef} aria-label="Value" onClose={onClose}>
      <div class="row">
        {term && <OptionGroup label="Value view" options={VIEW_OPTIONS} value={view} onChange={setView} />}
        <span class="muted">{value.length.toLocaleString("en")} characters</span>
        <span class="exports">
          <button onClick={() => postMessage({ kind: "copy", text: value })}>Copy</button>{" "}
          <button onClick={() => dialogRef.current?.close()}>Close</button>
        </span>
      </div>
      <div class="dialog-content code" tabIndex={0}>
        {term && view === "tree" ? <TermTree term={term} depth={0} /> : <pre>{formatted}</pre>}
      </div>
    </dialog>
  );
}

function TermTree({ term, depth }: { term: Term; depth: number }) {
  const [isOpen, setIsOpen] = useState(depth < EXPANDED_DEPTH);
  const { text, kind, head, children } = stripParentheses(term);
  if (children.length === 0) return <div class="term-leaf">{text}</div>;
  const label = kind === "application" ? head : `${head === "[" ? "list" : "tuple"} of ${children.length}`;
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>{isOpen ? <strong>{label}</strong> : truncate(text, MAX_PREVIEW_LENGTH)}</summary>
      {isOpen && children.map((child, index) => <TermTree key={index} term={child} depth={depth + 1} />)}
    </details>
  );
}
