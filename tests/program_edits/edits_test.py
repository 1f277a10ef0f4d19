"""The edits of a Python program that need no framework, and what is left of the user's in a public one."""

import ast
import random
import string
import sys
import types
import unittest

sys.path[:0] = ["minifier/python/worker"]
import program_edits as edits  # noqa: E402
import program_privacy as privacy  # noqa: E402
from program_observation import last_line_of, place_of  # noqa: E402
from program_syntax import Program, tidied  # noqa: E402

FRAMEWORK = types.SimpleNamespace(method_names=set)
privacy.learn_words()

TEMPLATE = """
import dataclasses
import math

@dataclasses.dataclass
class {Record}:
    {field}: object

class {Layer}:
    def {method}(self, {value}, {option}=2):
        {notes} = {{'{key} {word}': {number}, 'other': b'{data}'}}
        try:
            {total} = {value} * {notes}['{key} {word}'] + getattr(self, '{member}')
        except KeyError as {error}:
            raise ValueError(f'{message} {{{error}}}')
        for {index} in range({option}):
            {total} += math.sqrt({index})
        return {total}

def {helper}({layer}, {record}):
    return {layer}.{method}({record}.{field}, {option}=3) + {shared}

def {entry}({layer}, {record}):
    {unused} = [{each} for {each} in range({large})]
    if {record}.{field} > 0:
        {outcome} = {helper}({layer}, {record})
        return {outcome}
    return 0

def run(compile):
    {shared} = 5
    {layer} = {Layer}()
    {layer}.{member} = 7
    compiled = compile({entry})
    return compiled({layer}, {Record}({field}=4))
"""
BY_TEXT = (
    *(
        edits.remove_statements,
        edits.return_early,
        edits.unwrap_blocks,
        edits.hoist_operands,
        edits.drop_items,
    ),
    *(edits.remove_dead_code, edits.inline_functions, edits.inline_variables, edits.shrink_sizes),
)


def private_program(seed):
    dice = random.Random(seed)
    fields = sorted({name for _, name, _, _ in string.Formatter().parse(TEMPLATE) if name})
    secrets = {name: "".join(dice.choices(string.ascii_letters, k=9)) for name in fields}
    secrets.update(
        number=str(dice.randrange(10**6, 10**7) * 10 + 1.5), large=str(dice.randrange(200, 900) * 10 + 3)
    )
    return Program(tidied(TEMPLATE.format(**secrets))), secrets


def result_of(source):
    variables = {"__name__": __name__}
    exec(source, variables)
    return variables["run"](lambda target: target)


def reduced(program, fails):
    while True:
        sources = (edit.make() for step in BY_TEXT for edit in step(program))
        source = next((each for each in sources if each and each != program.source and fails(each)), None)
        if source is None:
            return program
        program = Program(source)


class Tidying(unittest.TestCase):
    def test_what_nothing_uses_goes(self):
        source = (
            "import os\ndef f(): pass\ndef g(): return 1\ndef run(compile):\n x = 3\n return compile(g)()"
        )
        self.assertEqual(
            tidied(source), "def g():\n    return 1\n\ndef run(compile):\n    return compile(g)()"
        )

    def test_a_definition_that_registers_itself_stays(self):
        source = "import atexit\n@atexit.register\ndef f(): pass\ndef run(compile): pass"
        self.assertIn("def f", tidied(source))

    def test_a_program_with_an_undefined_name_is_no_candidate(self):
        self.assertIsNone(tidied("def g(): return lost\ndef run(compile): return compile(g)()"))


class Editing(unittest.TestCase):
    def test_edits_that_keep_the_meaning_keep_the_result(self):
        program, _ = private_program(0)
        for step in (edits.remove_dead_code, edits.inline_functions, edits.inline_variables):
            sources = {edit.make() for edit in step(program)} - {None, program.source}
            self.assertTrue(sources, step.__name__)
            for source in sources:
                self.assertEqual(result_of(source), result_of(program.source), source)

    def test_a_program_shrinks_to_the_call_that_matters(self):
        def takes_a_root(source):
            try:
                result_of(source.replace("math.sqrt", "exit"))
            except SystemExit:
                return True
            except Exception:
                pass
            return False

        left = reduced(private_program(1)[0], takes_a_root)
        bodies = [ast.unparse(each.body) for each in edits.functions_of(left)]
        self.assertRegex(
            "; ".join(sorted(bodies, key=len)), r"^return math.sqrt\(\w+\); return \w+\.\w+\(\w+\)$"
        )


class Publishing(unittest.TestCase):
    def test_renaming_keeps_the_result(self):
        for seed in range(5):
            program, _ = private_program(seed)
            renamed = next(privacy.rename(FRAMEWORK, program)).make()
            self.assertNotEqual(renamed, program.source)
            self.assertEqual(result_of(renamed), result_of(program.source))

    def test_no_name_word_or_constant_is_left_whatever_the_search_has_done(self):
        for seed in range(20):
            program, secrets = private_program(seed)
            dice = random.Random(seed)
            for step in dice.sample(BY_TEXT, seed % 4):
                chosen = dice.choice([*step(program), None])
                program = Program(chosen and chosen.make() or program.source)
            public, _, _ = privacy.made_public(FRAMEWORK, program, False, None)
            self.assertEqual([each for each in secrets.values() if each in public.source], [], public.source)

    def test_a_module_that_is_not_known_to_be_public_is_not_named(self):
        imports = "import math\nimport osprey_ext.rope\nfrom osprey_ops import osprey_fuse\n"
        run = "def run(compile):\n    return osprey_fuse(osprey_ext.rope.osprey_turn(math.pi))"
        public, words, _ = privacy.made_public(FRAMEWORK, Program(imports + run), False, None)
        self.assertNotIn("osprey", public.source)
        self.assertIn("import math", public.source)
        self.assertIn("import osprey_ext.rope", words)

    def test_what_was_taken_out_is_told_and_can_be_kept(self):
        program, secrets = private_program(0)
        _, words, values = privacy.made_public(FRAMEWORK, program, False, None)
        self.assertIn(secrets["key"], words)
        self.assertIn(secrets["number"], values)
        self.assertEqual(privacy.made_public(FRAMEWORK, program, True, {})[0].source, program.source)


class Places(unittest.TestCase):
    def test_a_nested_function_ends_before_the_lines_that_follow_it(self):
        def inner():
            pass

        self.assertEqual(last_line_of(place_of(inner.__code__)), inner.__code__.co_firstlineno + 1)


if __name__ == "__main__":
    unittest.main()
