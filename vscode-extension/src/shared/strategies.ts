const DESCRIPTIONS = new Map([
  ["restart", "After ∅, restart from the root"],
  ["parent", "After ∅, return to the previous choice, with no memory of failures"],
  ["hopeless", "After ∅, backtrack and exclude the options that are known to fail"],
  ["local", "After ∅, try another option of the innermost open choice"],
]);

export function describeStrategy(name: string | null): string {
  if (name === null) return "One run without backtracking: π alone";
  const bound = /^hopeless:(\d+)$/.exec(name)?.[1];
  if (bound) return `As hopeless, but restart from the root after every ${Number(bound) + 1} ∅`;
  return DESCRIPTIONS.get(name) ?? "A user-defined strategy";
}
