"""Random expressions over collections give what Awkward gives. All numbers are quarters, so that sums are exact."""

import operator
import random

import awkward as ak
import numpy as np
import pytest

import sluice

COUNT = 200
COLLECTIONS = {"Jet": 2.5, "Muon": 1, "Tau": 0.1}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
COMPARISONS = {"<": operator.lt, ">=": operator.ge, "!=": operator.ne}


def make_events(seed):
    dice = np.random.default_rng(seed)

    def collection(mean):
        sizes = dice.poisson(mean, COUNT)
        members = {name: dice.integers(-12, 12, sizes.sum()) / 4 for name in "uv"}
        return ak.unflatten(ak.zip(members | {"partner": dice.integers(-1, 4, sizes.sum())}), sizes)

    return ak.Array(
        {name: collection(mean) for name, mean in COLLECTIONS.items()} | {"MET_u": dice.integers(-8, 8, COUNT) / 4}
    )


def whole(lists):
    return ak.drop_none(ak.fill_none(lists, [], axis=0), axis=0)


class Maker:
    """Each method gives a text, and its value. Lists of objects are never missing, and have no missing item."""

    def __init__(self, events, seed):
        self.events = events
        self.dice = random.Random(seed)

    def pick(self, depth, *ways):
        return self.dice.choice(ways if depth > 0 else ways[:1])()

    def objects(self, depth):
        def plain():
            name = self.dice.choice(list(COLLECTIONS))
            return name, self.events[name]

        def cut():
            text, items = own = self.objects(depth - 1)
            condition, holds = self.condition(lambda: self.numbers(own, depth - 1))
            known = ak.where(ak.is_none(holds), ak.zeros_like(items.u, dtype=bool), holds)
            return f"{text}[{condition}]", items[whole(ak.fill_none(known, False, axis=1))]

        def joined():
            (a, first), (b, second) = self.objects(depth - 1), self.objects(depth - 1)
            return f"join({a}, {b})", ak.concatenate([first, second], axis=1)

        def ordered():
            text, items = self.objects(depth - 1)
            return f"sort({text}, -{text}.v)", items[ak.argsort(-items.v, stable=True)]

        def sliced():
            text, items = self.objects(depth - 1)
            begin, end = self.dice.choice([0, 1, -2]), self.dice.choice([2, 3, -1])
            return f"{text}[{begin}:{end}]", items[:, begin:end]

        return self.pick(depth, plain, cut, joined, ordered, sliced)

    def numbers(self, own, depth):
        text, items = own

        def member():
            name = self.dice.choice("uv")
            return f"{text}.{name}", items[name]

        def combined():
            return self.operation(ARITHMETIC, self.numbers(own, depth - 1), self.numbers(own, depth - 1))

        def with_single():
            return self.operation(ARITHMETIC, self.numbers(own, depth - 1), self.single(depth - 1))

        def partner():
            other, others = self.objects(depth - 1)
            places = ak.where(items.partner < 0, 4, items.partner)
            return f"{other}[{text}.partner].u", ak.pad_none(others.u[:, :4], 5)[places]

        def nested():
            other, others = self.objects(0)
            mine, theirs = ak.unzip(ak.cartesian([items.u, others.v], nested=True))
            return f"sum(o.v for o in {other} if o.v > {text}.u)", ak.sum(theirs[theirs > mine], axis=2)

        return self.pick(
            depth, member, combined, with_single, partner, nested, lambda: (f"index({text})", ak.local_index(items))
        )

    def combinations(self, depth):
        (a, first), (b, second) = self.objects(depth), self.objects(0)
        if self.dice.random() < 0.4 and a != b and not a.startswith(("sort", b + "[")):
            pairs = ak.cartesian({"a": first, "b": second})
            return f"(pairs({a}, {b}).a.u - pairs({a}, {b}).b.v)", pairs.a.u - pairs.b.v
        size = self.dice.choice([2, 3])
        sets = ak.combinations(first, size, fields=list("abc"[:size]))
        last = "abc"[size - 1]
        return f"[s.a.u * s.{last}.v for s in {'pairs' if size == 2 else 'triples'}({a})]", sets.a.u * sets[last].v

    def any_list(self, depth):
        return self.combinations(depth - 1) if self.dice.random() < 0.25 else self.numbers(self.objects(depth), depth)

    def single(self, depth):
        def reduced():
            name = self.dice.choice(["sum", "count", "min", "max", "argmin", "argmax"])
            text, values = self.any_list(depth - 1)
            return f"{name}({text})", getattr(ak, name)(values, axis=1)

        def tested():
            name, own = self.dice.choice(["any", "all"]), self.objects(depth - 1)
            text, holds = self.condition(lambda: self.numbers(own, depth - 1))
            return f"int64({name}({text}))", ak.values_astype(getattr(ak, name)(holds, axis=1), np.int64)

        def item():
            (text, items), place = self.objects(depth - 1), self.dice.choice([0, 1, -1])
            return f"{text}[{place}].u", ak.firsts(items.u[:, place:])

        def best():
            text, items = self.objects(depth - 1)
            return f"best({text}, abs({text}.u)).v", ak.firsts(items.v[ak.argmin(abs(items.u), axis=1, keepdims=True)])

        def filled():
            text, values = self.single(depth - 1)
            return f"fill_none({text}, 7)", ak.fill_none(values, 7)

        def combined():
            return self.operation(ARITHMETIC, self.single(depth - 1), self.single(depth - 1))

        return self.pick(
            depth, lambda: ("MET.u", self.events.MET_u), reduced, reduced, tested, item, best, filled, combined
        )

    def condition(self, make):
        limit = self.dice.choice([-1, 0, 0.75])
        return self.operation(COMPARISONS, make(), (str(limit), limit))

    def operation(self, operators, left, right):
        mark = self.dice.choice(list(operators))
        return f"({left[0]} {mark} {right[0]})", operators[mark](left[1], right[1])


@pytest.mark.parametrize("seed", range(3))
def test_random_expressions_agree_with_awkward(seed, backend, tmp_path):
    events = make_events(seed)
    ak.to_parquet(events, tmp_path / "in.parquet", extensionarray=False, row_group_size=70)
    maker = Maker(events, seed)
    cases = {f"e{number}": maker.single(3) if number % 2 else maker.any_list(2) for number in range(30)}
    defined = sluice.open(tmp_path / "in.parquet", backend=backend, batch=(1, 7, 64)[seed % 3]).define(
        {name: f"float64({text})" for name, (text, _) in cases.items()}
    )
    written = ak.from_parquet(defined.snapshot(tmp_path / "out.parquet", list(cases)).result())
    assert any(ak.any(ak.is_none(values)) for _, values in cases.values())
    for name, (text, values) in cases.items():
        expected = whole(values) if values.ndim > 1 else values
        assert ak.nan_to_none(written[name]).tolist() == expected.tolist(), text
