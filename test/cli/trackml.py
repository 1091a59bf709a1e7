"""Writes TrackML folders of generated helices, in a detector of four barrel layers and three discs at each end."""

import cmath
import csv
import dataclasses
import math
import random

HALF_U, HALF_V, PITCH, DEPTH, LORENTZ_SHIFT = 10, 50, 0.05, 0.1, 0.009
DETECTOR_HEADER = (
    "volume_id,layer_id,module_id,cx,cy,cz,rot_xu,rot_xv,rot_xw,rot_yu,rot_yv,rot_yw,rot_zu,rot_zv,rot_zw,"
    "module_t,module_minhu,module_maxhu,module_hv,pitch_u,pitch_v"
)


@dataclasses.dataclass(frozen=True)
class Module:
    key: tuple
    facing: complex  # Outwards, in the plane of x and y.
    r: float
    z: float

    @property
    def is_barrel(self):
        return self.key[0] == 8

    def row(self):
        x, y = self.facing.real, self.facing.imag
        rotation = [-y, 0, x, x, 0, y, 0, 1, 0] if self.is_barrel else [-y, x, 0, x, y, 0, 0, 0, -1]
        return [*self.key, self.r * x, self.r * y, self.z, *rotation, DEPTH, HALF_U, HALF_U, HALF_V, PITCH, PITCH]

    def local(self, planar, z):
        """The coordinates u, v and w."""
        turned = planar / self.facing
        along = (z - self.z, turned.real - self.r)
        return (turned.imag, *(along if self.is_barrel else reversed(along)))


def _layers():
    def ring(count):
        return [(i % 2, cmath.rect(1, 2 * math.pi * i / count)) for i in range(count)]

    for layer, r in enumerate([30, 60, 100, 140], 1):
        places = [(f, r + 1.5 * odd, z) for odd, f in ring(2 * math.ceil(r / 5.5)) for z in range(-200, 201, 100)]
        yield [Module((8, layer, i), *place) for i, place in enumerate(places, 1)]
    for layer, z in enumerate([330, 420, 520], 1):
        for volume, side in [(7, -1), (9, 1)]:
            yield [Module((volume, layer, i), f, 90, side * (z + 0.05 * i)) for i, (_, f) in enumerate(ring(48), 1)]


LAYERS = list(_layers())


@dataclasses.dataclass(frozen=True)
class Particle:
    id: int
    pt: float
    eta: float
    phi: float
    z: float
    charge: int

    def at(self, path):
        curvature = -self.charge * 0.299792458e-3 * 2 / self.pt
        chord = 2 * math.sin(curvature * path / 2) / curvature
        return cmath.rect(chord, self.phi + curvature * path / 2), self.z + math.sinh(self.eta) * path

    def crossings(self):
        """Each module that it passes whole, with points along its way through the silicon."""
        for layer in LAYERS:
            guess = layer[0].r if layer[0].is_barrel else (layer[0].z - self.z) / math.sinh(self.eta)
            near = self.at(guess)
            for module in layer if 0 < guess < 150 else []:
                u, v, w = module.local(*near)
                if abs(u) > HALF_U + 2 or abs(v) > HALF_V + 30 or abs(w) > 5:
                    continue
                path = guess
                for _ in range(4):
                    w = module.local(*self.at(path))[2]
                    rate = (module.local(*self.at(path + 1e-3))[2] - w) / 1e-3
                    path -= w / rate
                way = [module.local(*self.at(path + DEPTH / rate * k / 20))[:2] for k in range(-10, 11)]
                if all(abs(u) < HALF_U - 0.1 and abs(v) < HALF_V - 0.1 for u, v in way):
                    yield module, self.at(path), way


def collide(collisions, seed=1):
    """Twelve particles from each of these values of z."""
    dice = random.Random(seed)
    return [
        Particle(
            (number << 52) + i,
            1 / dice.uniform(0.1, 1),
            dice.uniform(-2.4, 2.4),
            dice.uniform(-3.14, 3.14),
            z,
            i % 2 * 2 - 1,
        )
        for number, z in enumerate(collisions, 1)
        for i in range(12)
    ]


def write_table(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


def write_detector(folder):
    folder.mkdir(exist_ok=True)
    write_table(folder / "detectors.csv", DETECTOR_HEADER, [module.row() for layer in LAYERS for module in layer])


def write_event(folder, number, particles):
    hits, cells, truth = [], [], []
    for particle in particles:
        for module, (planar, z), way in particle.crossings():
            hit = len(hits) + 1
            hits.append([hit, planar.real, planar.imag, z, *module.key])
            truth.append([hit, particle.id])
            lit = [
                (int((u - LORENTZ_SHIFT * module.is_barrel + HALF_U) / PITCH), int((v + HALF_V) / PITCH))
                for u, v in way
            ]
            cells += [[hit, *channels, lit.count(channels) / 100] for channels in dict.fromkeys(lit)]
    # A strip hit, whose channels no pixel module has.
    hits.append([len(hits) + 1, 0, 500, 0, 13, 2, 1])
    cells.append([len(hits), 5000, 0, 1])
    momenta = [
        [p.id, 0, 0, p.z, p.pt * math.cos(p.phi), p.pt * math.sin(p.phi), p.pt * math.sinh(p.eta)] for p in particles
    ]
    prefix = f"event{number:09}"
    write_table(folder / f"{prefix}-hits.csv", "hit_id,x,y,z,volume_id,layer_id,module_id", hits)
    write_table(folder / f"{prefix}-cells.csv", "hit_id,ch0,ch1,value", cells)
    write_table(folder / f"{prefix}-truth.csv", "hit_id,particle_id", truth)
    write_table(folder / f"{prefix}-particles.csv", "particle_id,vx,vy,vz,px,py,pz", momenta)
