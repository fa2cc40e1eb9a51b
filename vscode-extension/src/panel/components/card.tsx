/** A titled region of a section, with export buttons. */

import type { ComponentChildren } from "preact";
import { useContext, useRef } from "preact/hooks";
import type { ExportFormat } from "../../shared/messages";
import { appendParameters, type CsvCell, type ExportParameters, formatCsv, serializeSvg } from "../exports";
import { postMessage } from "../host";
import { ResultContext } from "./result";

export interface ExportOptions {
  /** The default file name, without its extension. */
  name: string;
  /** Written in every format, with the query. */
  parameters?: ExportParameters;
  /** The header and the rows. */
  getCsvRows?: () => CsvCell[][];
  json?: object;
  /** Offers the card's first drawing, with these caption lines. They must state the method. */
  svgCaption?: string[];
}

interface CardProps {
  title: string;
  /** Rendered after the title. */
  headerContent?: ComponentChildren;
  exports?: ExportOptions;
  children: ComponentChildren;
}

export function Card({ title, headerContent, exports, children }: CardProps) {
  const cardRef = useRef<HTMLElement>(null);
  return (
    <section class="card" ref={cardRef} aria-label={title}>
      <div class="card-header row">
        <h2>{title}</h2>
        {headerContent}
        {exports && (
          <ExportButtons
            options={exports}
            getDrawing={() => cardRef.current?.querySelector("svg") as SVGSVGElement}
          />
        )}
      </div>
      {children}
    </section>
  );
}

function ExportButtons({ options, getDrawing }: { options: ExportOptions; getDrawing: () => SVGSVGElement }) {
  const { query, isCurrent } = useContext(ResultContext);
  const { name, getCsvRows, json, svgCaption } = options;
  const parameters = { query, ...options.parameters };
  const parameterLines = Object.entries(parameters).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${value}`,
  );
  const serializers: [ExportFormat, (() => string) | undefined][] = [
    ["csv", getCsvRows && (() => formatCsv(appendParameters(getCsvRows(), parameters)))],
    ["json", json && (() => `${JSON.stringify({ ...parameters, ...json }, null, 2)}\n`)],
    ["svg", svgCaption && (() => serializeSvg(getDrawing(), [...parameterLines, ...svgCaption]))],
  ];
  return (
    <span class="exports">
      {serializers.map(([format, serialize]) => {
        const label = `Export as ${format.toUpperCase()}`;
        return (
          serialize && (
            <button
              key={format}
              class="subtle"
              title={label}
              aria-label={label}
              disabled={!isCurrent}
              onClick={() => postMessage({ kind: "save", name, format, text: serialize() })}
            >
              {format.toUpperCase()}
            </button>
          )
        );
      })}
    </span>
  );
}
