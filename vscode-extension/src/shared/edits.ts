/** Maps source locations through later edits, so that results stay linked to their source. */

import type { Location, Position, Range } from "./protocol";

/** `range` was replaced by text that ends at `newEnd`. */
export interface Replacement {
  range: Range;
  newEnd: Position;
}

export interface DocumentEdit {
  /** The number of edits before this one. */
  index: number;
  uri: string;
  /** Applied in order. */
  replacements: Replacement[];
  /** Set if the document was renamed, or saved for the first time. */
  newUri?: string;
}

/** The position after `text`, if it is inserted at `start`. */
export function advancePosition(start: Position, text: string): Position {
  const lines = text.split(/\r\n?|\n/);
  const lastLength = lines.at(-1)?.length ?? 0;
  return {
    line: start.line + lines.length - 1,
    character: lines.length === 1 ? start.character + lastLength : lastLength,
  };
}

/** One replacement that covers everything between the common prefix and the common suffix. */
export function diffTexts(oldText: string, newText: string): Replacement {
  // A boundary must not fall inside a CRLF.
  const [before, after] = [oldText.replaceAll("\r\n", "\n"), newText.replaceAll("\r\n", "\n")];
  const maxLength = Math.min(before.length, after.length);
  let prefixLength = 0;
  while (prefixLength < maxLength && before[prefixLength] === after[prefixLength]) prefixLength++;
  let suffixLength = 0;
  while (
    prefixLength + suffixLength < maxLength &&
    before.at(-1 - suffixLength) === after.at(-1 - suffixLength)
  ) {
    suffixLength++;
  }
  const getPosition = (text: string, offset: number) =>
    advancePosition({ line: 0, character: 0 }, text.slice(0, offset));
  return {
    range: {
      start: getPosition(before, prefixLength),
      end: getPosition(before, before.length - suffixLength),
    },
    newEnd: getPosition(after, after.length - suffixLength),
  };
}

function comparePositions(left: Position, right: Position): number {
  return left.line - right.line || left.character - right.character;
}

/** A position inside the replaced range moves to its start. */
function mapPosition(position: Position, { range: { start, end }, newEnd }: Replacement): Position {
  if (comparePositions(position, start) < 0) return position;
  if (comparePositions(position, end) < 0) return start;
  return {
    line: position.line + newEnd.line - end.line,
    character: position.character + (position.line === end.line ? newEnd.character - end.character : 0),
  };
}

/** The server and VS Code percent-encode different characters. */
export function isSameUri(left: string, right: string): boolean {
  return left === right || decodeURIComponent(left) === decodeURIComponent(right);
}

export function mapLocation(location: Location, edits: DocumentEdit[]): Location {
  let { uri, range } = location;
  for (const edit of edits) {
    if (!isSameUri(edit.uri, uri)) continue;
    for (const replacement of edit.replacements) {
      range = { start: mapPosition(range.start, replacement), end: mapPosition(range.end, replacement) };
    }
    uri = edit.newUri ?? uri;
  }
  return { uri, range };
}
