const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.[^']*)'|[\w']+|[^]/g;

/** Splits `0=10%, [1, 2]=20%` at each comma or semicolon outside brackets and literals. */
export function parseShares(text: string): string[] {
  const shares = [];
  let current = { text: "", equalsCount: 0 };
  let depth = 0;
  for (const token of text.match(TOKEN) ?? []) {
    if (depth === 0 && (token === "," || token === ";")) {
      shares.push(current);
      current = { text: "", equalsCount: 0 };
      continue;
    }
    if (/^[([{]$/.test(token)) depth++;
    if (/^[)\]}]$/.test(token)) depth--;
    if (depth === 0 && token === "=") current.equalsCount++;
    current.text += token;
  }
  const nonEmptyShares = [...shares, current].filter((share) => share.text.trim());
  const invalid =
    nonEmptyShares.length > 0 ? nonEmptyShares.find(({ equalsCount }) => equalsCount !== 1) : { text };
  if (invalid) {
    throw new SyntaxError(
      `Expected value=share, as in “0=10%, 1=12.5%”, but found “${invalid.text.trim()}”.`,
    );
  }
  return nonEmptyShares.map((share) => share.text.trim());
}
