"""Writes the constants and polynomials of the device maths into generated/. Needs mpmath."""

import itertools
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp

mp.mp.prec = 400
Function = Callable[[mp.mpf], mp.mpf]
# A removable singularity at 0 is fitted from just beside it.
BESIDE_ZERO = mp.mpf(2) ** -40


@dataclass(frozen=True)
class Format:
    bits: int
    suffix: str

    def round(self, value: mp.mpf) -> mp.mpf:
        with mp.workprec(self.bits):
            return +mp.mpf(value)

    def literal(self, value: mp.mpf) -> str:
        digits, exponent = float(self.round(value)).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"

    def parts(self, value: mp.mpf, count: int) -> Iterator[str]:
        """Literals whose sum is the value."""
        for _ in range(count):
            yield self.literal(value)
            value -= self.round(value)


SINGLE, DOUBLE = Format(24, "f"), Format(53, "")


def fit(function: Function, low: mp.mpf, high: mp.mpf, tolerance: mp.mpf) -> list[mp.mpf]:
    """The shortest truncated Chebyshev series within the tolerance, highest power first."""
    count = 48
    middle, radius = (mp.mpf(high) + low) / 2, (mp.mpf(high) - low) / 2
    angles = [mp.pi * (k + 0.5) / count for k in range(count)]
    values = [function(middle + radius * mp.cos(angle)) for angle in angles]
    series = [
        2 * mp.fsum(v * mp.cos(j * a) for v, a in zip(values, angles)) / count for j in range(count)
    ]
    series[0] /= 2
    terms = next(n for n in range(1, count - 8) if mp.fsum(map(abs, series[n:])) < tolerance)
    powers = [mp.mpf(0)] * terms
    older, old = [mp.mpf(0)] * terms, [mp.mpf(1)] + [mp.mpf(0)] * (terms - 1)
    for degree in range(terms):
        powers = [p + series[degree] * t for p, t in zip(powers, old)]
        times_t = [(below - middle * t) / radius for below, t in zip([0, *old], old)]
        older, old = old, [(2 if degree else 1) * t - o for t, o in zip(times_t, older)]
    return powers[::-1]


def wrapped(head: str, body: str, line_end: str) -> str:
    lines = textwrap.wrap(f"{head} {body}", 98, subsequent_indent="    ", break_on_hyphens=False)
    return f"{line_end}\n".join(lines) + "\n"


def polynomial(
    form: Format, name: str, function: Function, low: mp.mpf, high: mp.mpf, ulps: float
) -> str:
    """A macro whose error is at most `ulps` units in the last place of 1."""
    first, *rest = map(form.literal, fit(function, low, high, mp.ldexp(ulps, 1 - form.bits)))
    body = "fma( " * len(rest) + first + "".join(f", x, {c})" for c in rest)
    return wrapped(f"#define {name}(x)", body, " \\").replace("( f", "(f")


def constants(form: Format, values: dict[str, mp.mpf]) -> str:
    return "".join(
        f"#define {name}{part} ({literal})\n"
        for name, value in values.items()
        for part, literal in zip(["", "_LOW"], form.parts(value, 2))
    )


def of_square(function: Function) -> Function:
    return lambda z: function(mp.sqrt(z))


def erfcx(x: mp.mpf) -> mp.mpf:
    return mp.erfc(x) * mp.exp(x * x)


def erfcx_mapped(q: mp.mpf) -> mp.mpf:
    x = 3 * (1 + q) / (1 - q)
    return (1 + 2 * x) * erfcx(x) - 1


def elementary(form: Format) -> str:
    values = {
        "LN2": mp.log(2),
        "LN10": mp.log(10),
        "LOG2E": 1 / mp.log(2),
        "LOG10E": 1 / mp.log(10),
        "HALF_PI": mp.pi / 2,
        "THIRD": mp.mpf(1) / 3,
        "ROOT_PI": mp.sqrt(mp.pi),
    }
    quarter = (mp.pi / 4 + 0.01) ** 2
    tails: list[tuple[str, Function, float, float, float]] = [
        ("EXP_TAIL", lambda r: (mp.expm1(r) - r - r * r / 2) / r**3, -0.35, 0.35, 0.3),
        ("LOG_TAIL", of_square(lambda s: (mp.atanh(s) - s - s**3 / 3) / s**5), 0, 0.0295, 0.2),
        ("SIN_TAIL", of_square(lambda r: (mp.sin(r) - r) / r**3), 0, quarter, 0.2),
        ("COS_TAIL", of_square(lambda r: (mp.cos(r) - 1 + r * r / 2) / r**4), 0, quarter, 0.1),
        ("ASIN_TAIL", of_square(lambda s: (mp.asin(s) - s) / s**3), 0, 0.25, 0.2),
        ("ATAN_TAIL", of_square(lambda t: (mp.atan(t) - t) / t**3), 0, 1, 0.1),
        ("ERF_TAIL", of_square(lambda x: mp.erf(x) / x - 1), 0, 1, 0.05),
        ("ERFCX_MAPPED", erfcx_mapped, -1, 1, 0.15),
    ]
    *_, lowest = form.parts(mp.pi / 2, 3)
    return (
        constants(form, values)
        + f"#define HALF_PI_LOWEST ({lowest})\n"
        + "".join(polynomial(form, *tail) for tail in tails)
    )


def table(declaration: str, values: list[str]) -> str:
    return wrapped(f"__constant {declaration}[{len(values)}] =", f"{{{', '.join(values)}}};", "")


def two_over_pi() -> str:
    with mp.workprec(1400):
        bits = int(mp.floor(mp.ldexp(2 / mp.pi, 64 * 19)))
    words = [bits >> 64 * index & 2**64 - 1 for index in reversed(range(20))]
    return table("ulong two_over_pi_bits", [f"0x{word:016x}UL" for word in words])


def gamma() -> str:
    def stirling(t: mp.mpf) -> mp.mpf:
        x = 1 / t
        return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)

    return (
        constants(DOUBLE, {"LN_ROOT_TWO_PI": mp.log(2 * mp.pi) / 2})
        + polynomial(DOUBLE, "STIRLING", of_square(stirling), BESIDE_ZERO, 1 / 64, 0.005)
        + polynomial(DOUBLE, "LGAMMA_AT_1", lambda t: mp.loggamma(1 + t) / t, -0.125, 0.125, 0.05)
        + polynomial(DOUBLE, "LGAMMA_AT_2", lambda t: mp.loggamma(2 + t) / t, -0.125, 0.125, 0.05)
    )


def bessel_pieces(name: str, function: Function, zeros: list[mp.mpf]) -> str:
    """For each half octave from 1/2 to 8: the nearest zero in two parts, then 20 coefficients."""
    bounds = [0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8]
    values: list[str] = []
    for low, high in itertools.pairwise(bounds):
        middle, radius = mp.mpf(low + high) / 2, (high - low) / 2
        zero = min(zeros, key=lambda zero: abs(zero - middle))

        def quotient(t: mp.mpf, middle: mp.mpf = middle, zero: mp.mpf = zero) -> mp.mpf:
            return function(middle + t) / (middle + t - zero)

        powers = fit(quotient, -radius, radius, abs(quotient(mp.mpf(0))) * mp.ldexp(1, -56))
        values += [*DOUBLE.parts(zero, 2), *["0"] * (20 - len(powers))]
        values += map(DOUBLE.literal, powers)
    assert len(values) == 8 * 22
    return table(f"double {name}_pieces", values)


def bessel(order: int) -> str:
    def j(x: mp.mpf) -> mp.mpf:
        return mp.besselj(order, x)

    def y(x: mp.mpf) -> mp.mpf:
        return mp.bessely(order, x)

    def y_regular(x: mp.mpf) -> mp.mpf:
        return (y(x) - 2 / mp.pi * (mp.log(x) * j(x) - order / x)) / x**order

    def hankel(t: mp.mpf) -> mp.mpc:
        """P + i Q / t, of Hankel's expansion at x = 1 / t."""
        x = 1 / t
        value = mp.mpc(j(x), y(x)) * mp.sqrt(mp.pi * x / 2) / mp.expj(x - (order + 0.5) * mp.pi / 2)
        return mp.mpc(value.real, value.imag * x)

    fits: list[tuple[str, Function, float]] = [
        (f"J{order}_SMALL", lambda x: j(x) / x**order, 1 / 4),
        (f"Y{order}_SMALL", y_regular, 1 / 4),
        (f"HANKEL_P{order}", lambda t: hankel(t).real, 1 / 64),
        (f"HANKEL_Q{order}", lambda t: hankel(t).imag, 1 / 64),
    ]
    j_zeros = [mp.mpf(0)] * order + [mp.besseljzero(order, k) for k in (1, 2, 3)]
    y_zeros = [mp.besselyzero(order, k) for k in (1, 2, 3)]
    return (
        "".join(polynomial(DOUBLE, n, of_square(f), BESIDE_ZERO, end, 0.1) for n, f, end in fits)
        + bessel_pieces(f"j{order}", j, j_zeros)
        + bessel_pieces(f"y{order}", y, y_zeros)
    )


def main() -> None:
    with mp.workprec(160):
        bessel_text = bessel(0) + bessel(1)
    files = {
        "single.h": elementary(SINGLE),
        "double.h": elementary(DOUBLE),
        "two_over_pi.h": two_over_pi(),
        "gamma.h": gamma(),
        "bessel.h": bessel_text,
    }
    for name, text in files.items():
        (Path(__file__).parent / "generated" / name).write_text(
            f"// Written by generate.py.\n{text}"
        )


if __name__ == "__main__":
    main()
