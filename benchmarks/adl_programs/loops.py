"""The ADL queries as loops by hand, which Numba compiles. A collection is its offsets, and then its members."""

import math
from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np
import pyarrow as pa

from benchmarks.adl_programs.definitions import BINS, MEMBERS, RANGES, Numbers, histograms_of

_Function = TypeVar("_Function", bound=Callable[..., object])
_Columns = tuple[Numbers, ...]


def _compiled(function: _Function) -> _Function:
    return cast(_Function, numba.njit(nogil=True, cache=True)(function))


def _inlined(function: _Function) -> _Function:
    return cast(_Function, numba.njit(inline="always")(function))


@_inlined
def _slot(x: float, low: float, high: float) -> int:
    if x < low:
        return 0
    return BINS + 1 if x >= high else int((x - low) * BINS / (high - low)) + 1


@_compiled
def _vectors(pt: Numbers, eta: Numbers, phi: Numbers, mass: Numbers) -> Numbers:
    vectors = np.empty((len(pt), 4))
    for i in range(len(pt)):
        across, angle = np.float64(pt[i]), np.float64(phi[i])
        along = across * np.sinh(np.float64(eta[i]))
        energy = np.sqrt(across**2 + along**2 + np.float64(mass[i]) ** 2)
        vectors[i] = across * np.cos(angle), across * np.sin(angle), along, energy
    return vectors


@_inlined
def _mass(x: float, y: float, z: float, t: float) -> float:
    return math.sqrt(max(0.0, t * t - x * x - y * y - z * z))


@_inlined
def _mass_of_two(v: Numbers, i: int, j: int) -> float:
    return _mass(v[i, 0] + v[j, 0], v[i, 1] + v[j, 1], v[i, 2] + v[j, 2], v[i, 3] + v[j, 3])


@_compiled
def _q1(counts: Numbers, ends: Numbers, met: _Columns) -> None:
    for x in met[0]:
        counts[0, _slot(x, ends[0, 0], ends[0, 1])] += 1


@_compiled
def _q2(counts: Numbers, ends: Numbers, jets: _Columns) -> None:
    for x in jets[1]:
        counts[0, _slot(x, ends[0, 0], ends[0, 1])] += 1


@_compiled
def _q3(counts: Numbers, ends: Numbers, jets: _Columns) -> None:
    _, pt, eta = jets
    for jet in range(len(pt)):
        if -1 < eta[jet] < 1:
            counts[0, _slot(pt[jet], ends[0, 0], ends[0, 1])] += 1


@_compiled
def _q4(counts: Numbers, ends: Numbers, met: _Columns, jets: _Columns) -> None:
    (missing,), (starts, pt) = met, jets
    for event in range(len(missing)):
        above = 0
        for jet in range(starts[event], starts[event + 1]):
            above += pt[jet] > 40
        if above > 1:
            counts[0, _slot(missing[event], ends[0, 0], ends[0, 1])] += 1


@_compiled
def _q5(counts: Numbers, ends: Numbers, met: _Columns, muons: _Columns) -> None:
    (missing,), (starts, pt, eta, phi, mass, charge) = met, muons
    vectors = _vectors(pt, eta, phi, mass)
    for event in range(len(missing)):
        has_z = False
        for i in range(starts[event], starts[event + 1]):
            for j in range(starts[event], i):
                has_z |= charge[i] != charge[j] and 60 < _mass_of_two(vectors, j, i) < 120
        if has_z:
            counts[0, _slot(missing[event], ends[0, 0], ends[0, 1])] += 1


@_compiled
def _q6(counts: Numbers, ends: Numbers, jets: _Columns) -> None:
    starts, pt, eta, phi, mass, btag = jets
    v = _vectors(pt, eta, phi, mass)
    for event in range(len(starts) - 1):
        end = starts[event + 1]
        least, a, b, c = np.inf, -1, -1, -1
        for i in range(starts[event], end):
            for j in range(i + 1, end):
                x, y, z, t = v[i, 0] + v[j, 0], v[i, 1] + v[j, 1], v[i, 2] + v[j, 2], v[i, 3] + v[j, 3]
                for k in range(j + 1, end):
                    off = abs(_mass(x + v[k, 0], y + v[k, 1], z + v[k, 2], t + v[k, 3]) - 172.5)
                    if off < least:
                        least, a, b, c = off, i, j, k
        if a >= 0:
            across = np.sqrt((v[a, 0] + v[b, 0] + v[c, 0]) ** 2 + (v[a, 1] + v[b, 1] + v[c, 1]) ** 2)
            counts[0, _slot(across, ends[0, 0], ends[0, 1])] += 1
            counts[1, _slot(max(btag[a], btag[b], btag[c]), ends[1, 0], ends[1, 1])] += 1


@_compiled
def _q7(counts: Numbers, ends: Numbers, jets: _Columns, muons: _Columns, electrons: _Columns) -> None:
    starts, pt, eta, phi = jets
    muon_starts, muon_pt, muon_eta, muon_phi = muons
    electron_starts, electron_pt, electron_eta, electron_phi = electrons
    for event in range(len(starts) - 1):
        ht = 0.0
        for jet in range(starts[event], starts[event + 1]):
            if pt[jet] <= 30:
                continue
            is_near = False
            for i in range(muon_starts[event], muon_starts[event + 1]):
                is_near |= _overlaps(muon_pt[i], muon_eta[i] - eta[jet], muon_phi[i] - phi[jet])
            for i in range(electron_starts[event], electron_starts[event + 1]):
                is_near |= _overlaps(electron_pt[i], electron_eta[i] - eta[jet], electron_phi[i] - phi[jet])
            ht += 0 if is_near else pt[jet]
        if ht > 0:
            counts[0, _slot(ht, ends[0, 0], ends[0, 1])] += 1


@_inlined
def _overlaps(pt: float, eta_apart: float, phi_apart: float) -> bool:
    return (pt > 10) & (eta_apart**2 + min(abs(phi_apart), 2 * np.pi - abs(phi_apart)) ** 2 < 0.4**2)


@_compiled
def _best_z(event: int, leptons: _Columns) -> tuple[float, int, int]:
    starts, pt, eta, phi, mass, charge = leptons
    first, end = starts[event], starts[event + 1]
    least, a, b = np.inf, -1, -1
    if end - first > 1:
        vectors = _vectors(pt[first:end], eta[first:end], phi[first:end], mass[first:end])
        for i in range(first, end):
            for j in range(i + 1, end):
                off = abs(_mass_of_two(vectors, i - first, j - first) - 91.2)
                if charge[i] != charge[j] and off < least:
                    least, a, b = off, i, j
    return least, a, b


@_compiled
def _hardest(event: int, leptons: _Columns, taken: tuple[int, int]) -> tuple[float, float]:
    starts, pt, _, phi, _, _ = leptons
    found = (-1.0, 0.0)
    for i in range(starts[event], starts[event + 1]):
        if i != taken[0] and i != taken[1] and pt[i] > found[0]:
            found = (float(np.float64(pt[i])), float(np.float64(phi[i])))
    return found


@_compiled
def _q8(counts: Numbers, ends: Numbers, met: _Columns, muons: _Columns, electrons: _Columns) -> None:
    (missing, direction), muon_starts, electron_starts = met, muons[0], electrons[0]
    for event in range(len(missing)):
        if muon_starts[event + 1] + electron_starts[event + 1] < muon_starts[event] + electron_starts[event] + 3:
            continue
        of_muons, of_electrons = _best_z(event, muons), _best_z(event, electrons)
        if of_muons[1] < 0 and of_electrons[1] < 0:
            continue
        takes_muons = of_muons[0] <= of_electrons[0]
        muon = _hardest(event, muons, of_muons[1:] if takes_muons else (-1, -1))
        electron = _hardest(event, electrons, (-1, -1) if takes_muons else of_electrons[1:])
        pt, phi = muon if muon[0] >= electron[0] else electron
        mt = np.sqrt(2 * missing[event] * pt * (1 - np.cos(direction[event] - phi)))
        counts[0, _slot(mt, ends[0, 0], ends[0, 1])] += 1


_LOOPS: list[Callable[..., None]] = [_q1, _q2, _q3, _q4, _q5, _q6, _q7, _q8]


def fill(query: str, table: pa.Table) -> Numbers:
    """Return the counts of the query's histograms, each with its underflow and overflow."""
    arguments = []
    for owner, members in MEMBERS[query].items():
        arrays = [table[f"{owner}_{member}"].chunk(0) for member in members]
        arrays = arrays if owner == "MET" else [arrays[0].offsets, *(lists.values for lists in arrays)]
        arguments.append(tuple(array.to_numpy() for array in arrays))
    ends = np.array([RANGES[name] for name in histograms_of(query)], np.float64)
    counts = np.zeros((len(ends), BINS + 2), np.int64)
    _LOOPS[int(query[1]) - 1](counts, ends, *arguments)
    return counts
