/** Random values, as a test would receive them. */

import { useContext, useState } from "preact/hooks";
import type { Samples } from "../../shared/protocol";
import { ValueDrawing } from "../charts/value";
import { Card } from "../components/card";
import { NumberField } from "../components/controls";
import { AsyncResult } from "../components/result";
import { OpenValueContext } from "../components/valueDialog";
import type { ExportParameters } from "../exports";
import { useActiveQuery, useCommand } from "../hooks";
import { truncate } from "../values/abbreviation";

const SAMPLE_COUNT = 12;
const MAX_DRAWN_NODES = 100;
/** A longer value gets the full width of the panel. */
const MAX_COMPACT_LENGTH = 120;
const MAX_PREVIEW_LENGTH = 600;

const generateSeed = () => Math.floor(Math.random() * 100_000);

export function SamplesSection() {
  const { strategy } = useActiveQuery();
  const [seed, setSeed] = useState(generateSeed);
  const state = useCommand("luck.sample", { n: SAMPLE_COUNT, strategy, seed, structure: true });
  return (
    <>
      <div class="row">
        <button class="primary" onClick={() => setSeed(generateSeed())}>
          Draw again
        </button>
        <NumberField label="Seed" value={seed} step={1} onChange={setSeed} />
      </div>
      <AsyncResult state={state}>{(result) => <SampleList result={result} />}</AsyncResult>
    </>
  );
}

function SampleList({ result }: { result: Samples }) {
  const { strategy, seed, samples } = result;
  const parameters = { strategy, seed, method: "sample", sampleCount: samples.length };
  const getCsvRows = () => [["value"], ...samples.map(({ value }) => [value])];
  return (
    <Card
      title={`Samples under ${strategy}`}
      exports={{ name: "samples", parameters, getCsvRows, json: result }}
    >
      <div class="samples">
        {samples.map((sample, index) => (
          <SampleCard key={index} sample={sample} index={index} parameters={parameters} />
        ))}
      </div>
    </Card>
  );
}

interface SampleCardProps {
  sample: Samples["samples"][number];
  index: number;
  parameters: ExportParameters;
}

function SampleCard({ sample: { value, nodes }, index, parameters }: SampleCardProps) {
  const openValue = useContext(OpenValueContext);
  // Lists and tuples of numbers are more readable as text.
  const isTree = nodes.some(({ parent }) => parent !== null && nodes[parent]?.kind === "constructor");
  const isDrawn = isTree && nodes.length <= MAX_DRAWN_NODES;
  const title = `#${index + 1}`;
  const openButton = (
    <button class="link" aria-label={`Open sample ${index + 1}`} onClick={() => openValue(value)}>
      {value.length > MAX_PREVIEW_LENGTH
        ? `Open all ${value.length.toLocaleString("en")} characters`
        : "Open"}
    </button>
  );
  return (
    <div class={value.length > MAX_COMPACT_LENGTH ? "sample long" : "sample"}>
      <Card
        title={title}
        headerContent={openButton}
        exports={{ name: "sample", parameters, svgCaption: isDrawn ? [`sample ${title}`] : undefined }}
      >
        {isDrawn && <ValueDrawing nodes={nodes} />}
        <div class={isDrawn ? "value-text code muted" : "value-text code"}>
          {truncate(value, MAX_PREVIEW_LENGTH)}
        </div>
      </Card>
    </div>
  );
}
