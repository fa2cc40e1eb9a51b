/** Shortens long values so that the result still tells them apart. */

const MAX_EXCERPT_COUNT = 4;
const MIN_EXCERPT_LENGTH = 8;

export function truncate(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength - 1).toWellFormed()}…` : text;
}

function getCommonPrefixLength([first = "", ...others]: string[]): number {
  let length = 0;
  while (length < first.length && others.every((other) => other[length] === first[length])) length++;
  return length;
}

/** Excerpts of equal length around the ascending `offsets`, with an ellipsis for each gap. */
function joinExcerpts(text: string, offsets: number[], maxLength: number): string {
  if (text.length <= maxLength) return text;
  const excerptLength = Math.floor(maxLength / offsets.length) - 1;
  let [result, end] = ["", 0];
  for (const offset of offsets) {
    const start = Math.max(
      end,
      Math.min(offset - Math.floor(excerptLength / 2), text.length - excerptLength),
    );
    result += (start > end ? "…" : "") + text.slice(start, start + excerptLength);
    end = start + excerptLength;
  }
  return (end < text.length ? `${result}…` : result).toWellFormed();
}

/** The groups of indexes at which `labels` has the same text. */
function findCollisions(labels: string[]): number[][] {
  const groups = Map.groupBy(labels.keys(), (index) => labels[index]);
  return [...groups.values()].filter((group) => group.length > 1);
}

/** Each label shows the start of its value, and each offset at which it first differs from a similar one. */
export function abbreviateValues(values: string[], maxLength: number): string[] {
  const items = values.map((value) => ({ value, offsets: [0] }));
  const render = () => items.map(({ value, offsets }) => joinExcerpts(value, offsets, maxLength));
  const maxExcerptCount = Math.min(MAX_EXCERPT_COUNT, Math.floor(maxLength / MIN_EXCERPT_LENGTH));
  let labels = render();
  for (let excerptCount = 1; excerptCount < maxExcerptCount; excerptCount++) {
    for (const indexes of findCollisions(labels)) {
      const group = indexes.flatMap((index) => items[index] ?? []);
      const offset = getCommonPrefixLength(group.map(({ value }) => value));
      for (const item of group) item.offsets = [...item.offsets, offset].sort((left, right) => left - right);
    }
    labels = render();
  }
  // Values that differ at too many offsets get their row number.
  const ambiguous = new Set(findCollisions(labels).flat());
  return labels.map((label, index) =>
    ambiguous.has(index) ? truncate(`#${index + 1} ${label}`, maxLength) : label,
  );
}
