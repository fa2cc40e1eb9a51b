/** The structure of a printed value, for formatting it and for showing it as a tree. */

/** Deeper values are shown as plain text. */
const MAX_DEPTH = 500;
/** Keeps the formatted text linear in the size of the value. */
const MAX_INDENT = 40;
const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.[^']*)'|[()[\]{},;]|[^\s()[\]{},;]+/g;
const CLOSING_BRACKETS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };

/** An atom, an application `head children…`, or the items between `head` and its closing bracket. */
export interface Term {
  text: string;
  kind: "atom" | "application" | "brackets";
  head: string;
  children: Term[];
  /** The comma or semicolon between the items in brackets. */
  separator?: string;
}

/** Undefined if `text` is nested deeper than `MAX_DEPTH`. */
export function parseValue(text: string): Term | undefined {
  const tokens = [...text.matchAll(TOKEN)];
  let position = 0;
  let isTooDeep = false;
  const peek = () => tokens[position]?.[0] ?? "";
  const getTextSince = (start: number) =>
    text.slice(
      tokens[start]?.index,
      (tokens[position - 1]?.index ?? 0) + (tokens[position - 1]?.[0].length ?? 0),
    );

  function parseApplication(depth: number): Term {
    const start = position;
    const terms: Term[] = [];
    while (!/^[)\]},;]?$/.test(peek())) terms.push(parseOperand(depth));
    if (terms.length === 1 && terms[0]) return terms[0];
    // Leading atoms stay in the head, so that `Node Red 3 l r` has the two expected children.
    const firstCompound = terms.findIndex(({ children }) => children.length > 0);
    const headLength = firstCompound < 0 ? terms.length : firstCompound;
    const head = terms
      .slice(0, headLength)
      .map((term) => term.text)
      .join(" ");
    const children = terms.slice(headLength);
    return { text: getTextSince(start), kind: children.length > 0 ? "application" : "atom", head, children };
  }

  function parseOperand(depth: number): Term {
    const start = position;
    const head = peek();
    position++;
    if (!Object.hasOwn(CLOSING_BRACKETS, head)) return { text: head, kind: "atom", head, children: [] };
    if (depth >= MAX_DEPTH) [isTooDeep, position] = [true, tokens.length];
    const children: Term[] = [];
    let separator: string | undefined;
    while (!/^[)\]}]?$/.test(peek())) {
      if (/^[,;]$/.test(peek())) separator = tokens[position++]?.[0];
      else children.push(parseApplication(depth + 1));
    }
    position++;
    return { text: getTextSince(start), kind: "brackets", head, children, separator };
  }

  const term = parseApplication(0);
  return isTooDeep ? undefined : term;
}

/** The term inside `(…)`, if the parentheses only group it. */
export function stripParentheses(term: Term): Term {
  const [onlyChild, secondChild] = term.children;
  return term.kind === "brackets" && term.head === "(" && onlyChild && !secondChild ? onlyChild : term;
}

/** Breaks each term that is longer than `width` into one line for each child. Only whitespace changes. */
export function formatValue(root: Term, width: number): string {
  const parts: string[] = [];

  function write(term: Term, indent: number): void {
    const { text, kind, head, children, separator = "" } = term;
    if (children.length === 0 || indent + text.length <= width) return void parts.push(text);
    const childIndent = Math.min(indent + 2, MAX_INDENT);
    const lineBreak = `\n${" ".repeat(childIndent)}`;
    parts.push(head);
    if (stripParentheses(term) !== term) {
      write(stripParentheses(term), indent);
    } else if (kind === "brackets" && children.every((child) => child.children.length === 0)) {
      // A list of atoms fills its lines.
      let column = indent + 1;
      children.forEach((child, index) => {
        const fits = column + child.text.length + 2 <= width;
        if (index > 0) parts.push(separator, fits ? " " : lineBreak);
        column = (fits || index === 0 ? column : childIndent) + child.text.length + 2;
        parts.push(child.text);
      });
    } else {
      children.forEach((child, index) => {
        if (index > 0) parts.push(separator);
        parts.push(index === 0 && kind === "brackets" ? " " : lineBreak);
        write(child, childIndent);
      });
    }
    if (kind === "brackets") parts.push(CLOSING_BRACKETS[head] ?? "");
  }

  write(root, 0);
  return parts.join("");
}
