import { readFileSync } from "node:fs";
import * as oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { expect, test } from "vitest";

const GRAMMAR = "language/luck.tmLanguage.json";

await oniguruma.loadWASM(readFileSync("node_modules/vscode-oniguruma/release/onig.wasm"));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => textmate.parseRawGrammar(readFileSync(GRAMMAR, "utf8"), GRAMMAR),
}).loadGrammar("source.luck");

/** The innermost scope at `$0`. */
function getScopeAtCursor(fixture: string): string | undefined {
  let state = textmate.INITIAL;
  for (const line of fixture.split("\n")) {
    const result = grammar?.tokenizeLine(line.replace("$0", ""), state);
    const column = line.indexOf("$0");
    if (column >= 0) return result?.tokens.find(({ endIndex }) => column < endIndex)?.scopes.at(-1);
    state = result?.ruleStack ?? state;
  }
  return undefined;
}

test.each([
  ["fun $0bst size = 1", "entity.name.function"],
  ["fun ($0f : int -> bool) x = True", "entity.name.function"],
  ["fun f = (fun $0x -> x)", "source"],
  ["sig f :: Int\n  -> $0Tree a", "entity.name.type"],
  ["sig f :: Int fun f = $0Leaf", "variable.other.enummember"],
  ["fun f x = $0if' x", "source"],
  ["fun f x = x$01", "source"],
  ["fun f x = $0let' y = x in y", "keyword.control"],
  ["fun f x = (0 < x) $0!x", "keyword.control.draw"],
  ['fun f = "a \\" $0-- (* b"', "string.quoted.double"],
  ['fun f = "a$0\\u{1F600}"', "constant.character.escape"],
  ['fun f = "a$0\\d"', "invalid.illegal.escape"],
  ["fun f = '\"' : $0Nil", "variable.other.enummember"],
  ["fun f = $0'\\''", "string.quoted.single"],
  ["fun f x' y' = x$0' y'", "source"],
  ['-- >>> f "$0-- a"', "string.quoted.double"],
  ["(* a (* b *) $0fun *)", "comment.block"],
  ["(* a (* b *) *) $0fun f = 1", "storage.type"],
  ["-- (* not open\n$0fun f = 1", "storage.type"],
  ["-- >>> member $0?x [1]", "variable.parameter.unknown"],
  ["-- >>> f 1\n-- $0expect P(x > 1) >= 30%", "keyword.control.query"],
  ["-- $0expect the worst", "comment.line.double-dash"],
])("%j is %s", (fixture, scope) => expect(getScopeAtCursor(fixture)).toBe(`${scope}.luck`));
