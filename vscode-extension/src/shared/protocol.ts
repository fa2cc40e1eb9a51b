/** The parameters and results of the server's commands. See docs/protocol.md. */

/** An exact number in lowest terms, such as `1/3` or `7`. It can have thousands of digits. */
export type Fraction = string;
/** A decimal string past 2⁵³. */
export type Count = number | string;
/** A string beyond the range of a float: `Infinity`, or a number such as `6.051e+318`. */
export type Real = number | string;
export type Interval = [low: number, high: number];
export type Method = "exact" | "bounds" | "estimate";
export type Reason = "false" | "empty-domain" | "depth" | "integer-range" | "no-weight";

export interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}

export interface Location {
  uri: string;
  range: Range;
}

export interface SourceReference {
  location?: Location | null;
  source?: string | null;
}

export interface Note extends SourceReference {
  message: string;
}

export interface Outcome {
  value: string;
  p: Fraction;
  interval?: Interval;
}

export interface Histogram {
  /** Both ends are inclusive. */
  bins: { low: string; high: string; p: Fraction; interval?: Interval }[];
  /** By percentage. */
  quantiles: Record<string, string>;
}

/** The settings that a result was computed with. */
export interface UsedSettings {
  depth?: number;
  intRange?: [Count, Count];
  /** The defaults that were raised for this query. */
  raised?: ("depth" | "intRange")[];
}

export interface Distribution extends UsedSettings {
  strategy: string | null;
  method: Method;
  outcomes: Outcome[];
  omitted: Fraction;
  fail: Fraction;
  diverge: Fraction;
  unexplored: Fraction;
  absorbing?: boolean | null;
  steps?: Fraction | null;
  samples?: number;
  valuations?: Fraction;
  collision?: Fraction;
  mean?: Fraction;
  meanInterval?: [Real, Real];
  /** Of an integer feature with many values. */
  histogram?: Histogram;
  /** Of `@size`, if most samples differ. */
  sizes?: Histogram;
  /** Values that are not in `outcomes`, because one sample gives no usable frequency. */
  seenOnce?: { count: number; values: string[] };
  blame: (SourceReference & { reason: Reason; p: Fraction; callers?: SourceReference[] })[];
  notes: Note[];
  /** Beside a ρ. */
  pi?: Distribution;
  /** Beside a π that is nearly all ∅. */
  rho?: Distribution;
}

export interface Field {
  path: string;
  kind: "constructor" | "integer" | "character" | "length";
  type: string;
  perValue: Real;
  mean: Real | null;
  uniformMean: Real | null;
  skew: number | null;
  bins: { label: string; p: Fraction; uniform: Fraction | null }[];
  occurrences: SourceReference[];
}

export interface Fields extends UsedSettings {
  strategy: string;
  method: Method;
  samples: number | null;
  uniform: { method: Method; samples: number | null; solutions: string } | null;
  fields: Field[];
  notes: Note[];
}

/** A distribution whose probabilities are SymPy expressions. */
export interface Formulas extends Distribution {
  feature?: string;
  symbols: Record<string, string>;
  /** The values of the symbol for which the formulas hold. */
  domain: string;
  formulas: { label: string; text: string }[];
  /** `recomputed` is set for a value outside `domain`. */
  sweeps: Record<string, (Distribution & { value: string; recomputed: boolean })[]>;
}

export interface Tuning {
  feature: string;
  strategy: string;
  met: boolean;
  verdict: string;
  weights: (SourceReference & { before: string; after: string })[];
  before: Distribution;
  after: Distribution;
}

export interface ValueNode {
  label: string;
  kind: "constructor" | "integer" | "list" | "tuple";
  parent: number | null;
}

export interface Samples {
  strategy: string;
  seed: number;
  samples: { value: string; nodes: ValueNode[] }[];
}

export interface TreeNode extends SourceReference {
  kind: "choice" | "value" | "fail" | "endless" | "unexplored";
  p: Fraction;
  width: Count;
  value?: string;
  reason?: Reason;
}

export interface TreeChild extends TreeNode {
  index: Count;
  label: string;
  q: Fraction;
}

export interface Trap {
  message: string;
  choices: SourceReference[];
  failures: SourceReference[];
  endless: SourceReference | null;
}

export interface StrategyRow {
  strategy: string;
  method: "exact" | "estimate" | "unknown";
  absorbing: boolean | null;
  steps: Fraction | null;
  bhattacharyya: Real | null;
  kl: Real | null;
  cost: Real | null;
  samples?: number;
  moved: { value: string; p: Fraction; rho: Fraction; interval?: Interval }[];
  trap: Trap | null;
  note: string;
}

export type Distance = "kl" | "bhattacharyya";

export interface Comparison {
  strategies: StrategyRow[];
  distance: Distance;
  cheapest: string | null;
  notes: Note[];
}

export interface ChainState extends SourceReference {
  kind: "choice" | "failure" | "endless" | "success";
  label: string;
  memory: string;
  trapped: boolean;
}

export type ChainEntry = [row: number, column: number, p: Fraction];

export interface Chain {
  strategy: string;
  absorbing: boolean;
  transient: ChainState[];
  final: ChainState[];
  q: ChainEntry[];
  r: ChainEntry[];
}

export interface TuningTarget {
  feature: string;
  mean?: string;
  uniform?: true;
  shares?: string[];
  strategy?: string | null;
  tolerance?: string;
}

/** The commands that run a query. Each also takes `uri` and `query`. */
export interface QueryCommands {
  "luck.distribution": {
    params: { top: number; strategy: string | null; feature?: string; symbols?: string[] };
    result: Distribution;
  };
  "luck.fields": { params: { strategy: string | null }; result: Fields };
  "luck.fingerprint": { params: { feature?: string }; result: { fingerprint: string } };
  "luck.constants": { params: object; result: { constants: string[] } };
  "luck.tune": { params: TuningTarget; result: Tuning };
  "luck.sample": {
    params: { n: number; strategy: string | null; seed: number; structure: true };
    result: Samples;
  };
  "luck.tree": {
    params: { path: Count[]; start: number; count: number };
    result: TreeNode & { children: TreeChild[] };
  };
  "luck.compare": { params: { distance: Distance; stepCost: number }; result: Comparison };
  "luck.chain": { params: { strategy: string; limit: number }; result: Chain };
}

export type ResultState = "none" | "current" | "stale" | "failed";

export interface ResultNotification {
  uri: string;
  query: string;
  state: ResultState;
  summary?: string | null;
}

/** An `expect` or `test` line. */
export interface Check {
  query: string;
  line: string;
  range: Range;
  state: "unchecked" | "checking" | "passed" | "failed" | "undecided";
  message: string;
}

export interface ChecksNotification {
  uri: string;
  checks: Check[];
}

export interface Queries {
  queries: {
    query: string;
    range: Range;
    origin: "comment" | "function";
    state: ResultState;
    summary?: string | null;
    converged: boolean;
  }[];
  focus: string | null;
  strategy: string | null;
  strategies: string[];
}
