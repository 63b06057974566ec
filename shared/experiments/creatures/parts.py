"""The shapes of the parts. Each grows from 0 along the real axis, for about 200 px."""

import cmath
import math

from dejagaze.shared.experiments.creatures.solids import Ball, Solid, Tube

Shape = list[Solid]
Variants = tuple[Shape, Shape, Shape]


def _ray(length: float, angle_deg: float) -> complex:
    return cmath.rect(length, math.radians(angle_deg))


def _stalk(length: float) -> Tube:
    return Tube([0, length], [17, 12])


def _leaf(root: complex, length: float, angle_deg: float, width: float, pale: bool) -> Ball:
    centre = root + _ray(length / 2, angle_deg)
    return Ball(centre, length / 2, width, angle_deg, pale=pale)


def _ring(centre: complex, radius: float, thickness: float) -> Tube:
    # A closed curve on these nine control points is a circle to the eye.
    corners = [-1, -1 - 0.8j, -0.3 - 1.7j, 1.5 - 1.5j, 2.1, 1.5 + 1.5j, -0.3 + 1.7j, -1 + 0.8j, -1]
    return Tube([centre + radius * corner for corner in corners], [thickness])


SIDES = (-1, 1)

HEAD: Variants = (
    [_stalk(80), Ball(112, 62), Tube([150, 192], [26, 20], pale=True), Ball(196, 13, 30)],
    [
        _stalk(110),
        Tube([135 - 62j, 135 + 62j], [30]),
        *(Ball(135 + s * 68j, 44, 24, pale=True) for s in SIDES),
    ],
    [_stalk(70), Tube([98, 192], [54, 9]), Ball(92, 17, 70, pale=True), Ball(192, 19, pale=True)],
)
TAIL: Variants = (
    [
        Tube([0, 130 + 70j, 270 + 10j, 190 - 130j, 95 - 70j, 128 - 22j], [27, 20, 9]),
        Ball(128 - 22j, 23, pale=True),
    ],
    [
        Ball(22, 35),
        Ball(76 + 8j, 32, pale=True),
        Ball(122 - 4j, 28),
        Ball(158 - 28j, 24, pale=True),
        Ball(180 - 60j, 20),
    ],
    [*(_leaf(92, 115, a, 24, True) for a in (-46, 46, 0)), _stalk(95), Ball(98, 24)],
)
LEGS: Variants = (
    [
        s
        for side in SIDES
        for s in (
            Tube([side * 28j, 70 + side * 85j, 150 + side * 58j], [19, 11]),
            Ball(162 + side * 66j, 21, 43, pale=True),
        )
    ],
    [_stalk(60), Ball(118, 68), Ball(118, 44, pale=True), Ball(118, 16)],
    [
        s
        for a in (-32, 32, 0)
        for s in (Tube([0, _ray(158, a)], [17, 9]), Ball(_ray(160, a), 25, pale=True))
    ],
)
CREST: Variants = (
    [
        *(
            _leaf(-14, n + 22, a, 25, a in (-22, 22))
            for a, n in ((-44, 135), (44, 135), (-22, 165), (22, 165), (0, 185))
        )
    ],
    [
        s
        for side in SIDES
        for s in (Tube([0, 110, 150 + side * 58j], [14, 7]), Ball(154 + side * 62j, 31, pale=True))
    ],
    [
        _stalk(170),
        Ball(62, 20, 76),
        Ball(108, 18, 56, pale=True),
        Ball(148, 16, 36),
        Ball(180, 16, pale=True),
    ],
)
HOOP: Shape = [_stalk(70), _ring(122, 62, 17), Ball(62, 25, pale=True)]
WING: Variants = (
    [
        _leaf(15, 130, 40, 26, True),
        _leaf(15, 165, 12, 30, False),
        _leaf(10, 200, -16, 34, True),
        Ball(18, 30),
    ],
    HOOP,
    [
        _stalk(180),
        *(
            Tube([x - n * 1j, x + n * 1j], [14], pale=True)
            for x, n in ((78, 34), (124, 52), (170, 70))
        ),
    ],
)
HORN: Variants = (
    [
        *(Tube([55, 75 + s * 125j, 185 + s * 42j], [26, 22, 5], pale=True) for s in SIDES),
        _stalk(55),
        Ball(58, 33),
    ],
    [
        Tube([0, 110], [20, 28], pale=True),
        Ball(138, 46, 84),
        *(Ball(c, r, pale=True) for c, r in ((140 - 44j, 13), (156 + 4j, 15), (132 + 46j, 12))),
    ],
    [
        _stalk(120),
        *(Tube([128, 128 + _ray(64, a)], [22, 5], pale=True) for a in (-120, -60, 0, 60, 120)),
        Ball(128, 34),
    ],
)
ARM: Variants = (
    [
        _stalk(85),
        *(Tube([92, 125 + s * 95j, 195 + s * 20j], [22, 20, 7], pale=True) for s in SIDES),
        Ball(92, 29),
    ],
    [
        Tube([0, 60 + 48j], [17, 13]),
        Tube([60 + 48j, 135 - 15j], [13]),
        Ball(60 + 48j, 23, pale=True),
        Ball(148 - 22j, 46, 46, 48, 4, True),
    ],
    [Tube([0, 110, 160], [17, 8, 44]), Ball(182, 23, 68, pale=True), Ball(186, 11, 46)],
)
BASE: Variants = (
    [_stalk(140), Ball(72, 32, pale=True), Ball(156, 26, 94, squareness=3.5)],
    [
        _stalk(120),
        Tube([118 - 62j, 118 + 62j], [13]),
        *(Ball(138 + s * 62j, r, pale=r < 30) for s in SIDES for r in (42, 20)),
    ],
    [
        _stalk(40),
        *(
            Tube([x + s * 42j, x + 28 - s * 42j], [13], pale=s > 0)
            for x, s in ((64, -1), (120, -1), (36, 1), (92, 1))
        ),
        Ball(166, 18, 66),
    ],
)
