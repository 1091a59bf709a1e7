"""Raw data for the manual's ported detector, and what its pipeline must make of it."""

import random
import struct

PEDESTALS = {100: [10, 12, 11, 9], 101: [10, 12, 11, 9], 102: [14, 15, 13, 16], 150: [14, 15, 13, 16]}


def make_events(count):
    """Each is a run, a number and its words. The runs come in stretches, and the first comes back at the end."""
    dice = random.Random(count)
    runs = [*PEDESTALS, 100]
    sizes = [dice.choice([0, 1, 5, 256, 700]) for _ in range(count)]
    return [
        (
            runs[place * len(runs) // count],
            2**40 + place,
            [(dice.randrange(4), dice.randrange(60)) for _ in range(size)],
        )
        for place, size in enumerate(sizes)
    ]


def records(events):
    return b"".join(
        struct.pack("<IIQ", 16 + 4 * len(words), run, number) + b"".join(struct.pack("<HH", *word) for word in words)
        for run, number, words in events
    )


def charges(events):
    rows = (
        f"{run},{number},{sum(max(0, adc - PEDESTALS[run][channel]) for channel, adc in words)}\n"
        for run, number, words in events
    )
    return "run,event,total\n" + "".join(rows)
