"""Seeded random programs that generate values and then constrain them again, through recursive helpers."""

from random import Random

RELATIONS = ["<", "<=", ">", ">=", "==", "/=", "/=", "/="]
HELPERS = """
fun isList n p xs = case xs of | [] -> True | n % x : rest -> n > 0 && p x && isList (n - 1) p rest end
fun isMember x xs = case xs of | [] -> False | y : rest -> x == y {1} || {length rest} isMember x rest end
fun avoids x xs = case xs of | [] -> True | y : rest -> x /= y && avoids x rest end
fun find x pairs = case pairs of | [] -> Nothing | (k, v) : rest -> if x == k then Just v else find x rest end
fun count x xs = case xs of | [] -> 0 | y : rest -> if x == y then 1 + count x rest else count x rest end
fun last x xs = case xs of | [] -> x | y : rest -> last y rest end
fun both p q x = p x && q x
"""


class PipelineGenerator:
    def __init__(self, seed):
        self.rng = Random(seed)
        self.uses_characters = seed % 5 == 4

    def generate_program(self):
        """The source of `f`, a predicate on a list `xs`, an item `a` and a `Maybe` of an item, `m`."""
        steps = [self.generate_step() for _ in range(self.rng.randint(2, 4))]
        bounds = f"all (between {self.format_item(0)} {self.format_item(2)}) (a : xs)"
        steps.insert(self.rng.randint(0, len(steps)), "isList 2 (fun _ -> True) xs")
        item = "Char" if self.uses_characters else "Int"
        steps.append(f"{bounds} && case m of | Just b -> b == {self.format_item(1)} | Nothing -> True end")
        signature = f"sig f :: [{item}] -> {item} -> Maybe {item} -> Bool"
        return f"{HELPERS}{signature}\nfun f {{xs :: 3}} a m = {' && '.join(f'({step})' for step in steps)}"

    def format_item(self, number):
        return f"'\\u{{{number}}}'" if self.uses_characters else str(number)

    def generate_item(self):
        return self.format_item(self.rng.randint(0, 2))

    def generate_list(self):
        return f"[{', '.join(self.generate_item() for _ in range(self.rng.randint(1, 3)))}]"

    def generate_condition(self, name, depth=2):
        item, items = self.generate_item(), self.generate_list()
        if depth and self.rng.random() < 0.55:
            one, other = self.generate_condition(name, depth - 1), self.generate_condition(name, depth - 1)
            return self.rng.choice(
                [
                    f"({one} && {other})",
                    f"({one} && {other})",
                    f"({one} {{2}} || {{1}} {other})",
                    f"(not {one})",
                    f"(if {one} then {other} else {name} /= {item})",
                    f"(case {name} of | 2 % {item} -> {one} | _ -> {other} end)",
                    f"(both (fun {name} -> {one}) (fun {name} -> {other}) {name})",
                    f"(between {self.format_item(0)} {self.format_item(2)} {name} && {one} !{name})",
                ]
            )
        return self.rng.choice(
            [
                *[f"({name} {self.rng.choice(RELATIONS)} {item})"] * 4,
                f"(avoids {name} [{item}])",
                f"(avoids {name} {items})",
                f"(isMember {name} {items})",
                f"(case find {name} [({item}, True), ({self.generate_item()}, False)] of"
                " | Just found -> found | Nothing -> True end)",
                f"({name} {self.rng.choice(RELATIONS)} last {item} {items})",
            ]
        )

    def generate_guarded_case(self):
        item, other = self.generate_item(), self.generate_item()
        subject, patterns = self.rng.choice(
            [
                ("m", [f"Just {item}", f"Just {other}", "Just _", "Nothing", "Nothing", "_"]),
                ("xs", [f"[{item}]", "[_]", f"_ : {other} : _", "_ : _", "[]", "[]"]),
            ]
        )
        branches = [
            f"| {self.rng.randint(0, 4)} % {pattern} if a {self.rng.choice(RELATIONS)} {self.generate_item()}"
            f" -> {self.rng.choice(['True', 'True', 'a /= ' + item])}"
            for pattern in self.rng.sample(patterns, self.rng.randint(2, 5))
        ]
        return f"case {subject} of {' '.join(branches)} end"

    def generate_step(self):
        return self.rng.choice(
            [
                self.generate_condition("a"),
                self.generate_condition("a"),
                *[self.generate_guarded_case()] * 2,
                f"isList 2 (fun x -> {self.generate_condition('x', 1)}) xs",
                f"all (fun x -> {self.generate_condition('x', 1)}) xs",
                f"case m of | 2 % Just b -> {self.generate_condition('b', 1)} | Nothing -> True end",
                f"length xs {self.rng.choice(RELATIONS)} count {self.generate_item()} {self.generate_list()}",
                f"isList 1 (fun x -> isMember x {self.generate_list()}) xs !xs && avoids a xs",
                self.rng.choice(["avoids a xs", "isMember a xs", "m == Just a", "m /= Just a", "sorted xs"]),
            ]
        )
