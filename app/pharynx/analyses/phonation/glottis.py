"""The glottal flow of a sustained vowel: its closure instants and inverse filtering."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pharynx.media.audio import Samples

RATE = 8000
ORDER = 8  # four formants
# The part of each cycle, from its closure, that the vocal tract is estimated on.
_QUIET_FROM, _QUIET_FOR, _RAMP = 0.05, 0.35, 0.07
_PRE_EMPHASIS = 0.99
_FRAME, _HOP = 1200, 600
_EDGE = 80
_CLEAR_POLARITY = 0.5  # in standard deviations

Indices = NDArray[np.intp]


def flow_derivative(samples: Samples, f0_hz: float) -> tuple[Samples, Indices]:
    """The derivative of the glottal flow, which dips at each closure, and those closures.

    `samples` are at RATE. Their polarity does not matter.
    """
    samples = _without_rumble(samples, f0_hz / 2)
    emphasised = np.append(0, samples[1:] - _PRE_EMPHASIS * samples[:-1])
    residual = _inverse_filtered(emphasised, _predictors(emphasised, np.ones(len(samples))))
    period = RATE / f0_hz
    closures = closure_instants(samples, residual, period)
    if not len(closures):
        return samples, closures
    weights = _just_after(closures, len(samples))
    derivative = _inverse_filtered(samples, _predictors(emphasised, weights))
    return _polarity(derivative, residual, closures, period) * derivative, closures


def closure_instants(samples: Samples, residual: Samples, period: float) -> Indices:
    """After Drugman and Dutoit, Interspeech 2009.

    A moving mean of 1.75 periods swings once in each cycle. The closure lies at much the same
    phase of every swing, and there it is the peak of the prediction residual's envelope.
    """
    mean = np.convolve(samples, np.blackman(2 * round(0.875 * period) + 1), "same")
    troughs = np.flatnonzero((mean[1:-1] < mean[:-2]) & (mean[1:-1] <= mean[2:])) + 1
    troughs = troughs[(troughs > _EDGE) & (troughs < len(samples) - _EDGE)]
    if len(troughs) < 3:
        return troughs[:0]
    envelope = np.abs(np.fft.ifft(np.fft.rfft(residual), len(residual)))
    everywhere = np.arange(len(samples))
    phase = np.interp(everywhere, troughs, np.arange(len(troughs)))
    inside = slice(troughs[0], troughs[-1])
    pull = envelope[inside] ** 4 * np.exp(2j * np.pi * phase[inside])
    usual = np.angle(pull.sum()) / (2 * np.pi) % 1
    expected = np.interp(np.arange(len(troughs) - 1) + usual, np.arange(len(troughs)), troughs)
    reach = round(0.2 * period)
    near = (expected.round().astype(np.intp)[:, None] + np.arange(-reach, reach + 1)).clip(
        0, len(samples) - 1
    )
    return np.unique(near[np.arange(len(near)), envelope[near].argmax(1)])


def _polarity(derivative: Samples, residual: Samples, closures: Indices, period: float) -> int:
    """1 if the flow falls towards each closure and the residual leaps up there; -1 if inverted.

    A low-cut filter blurs the first sign and breath the second, so they are added.
    """
    lags = np.arange(1, max(2, round(0.15 * period)) + 1)
    before, after = (
        derivative.take(closures[:, None] + side * lags, mode="clip").mean() for side in (-1, 1)
    )
    leap = (residual[closures] - residual[closures - 2]).mean()
    upright = leap / residual.std() - before / derivative.std()
    # That the fall ends at the closure only breaks a tie: a soft voice's flow goes on falling.
    return 1 if (upright if abs(upright) > _CLEAR_POLARITY else after - before) > 0 else -1


def _without_rumble(samples: Samples, below_hz: float) -> Samples:
    """With no shift of phase, which would bend the pulse."""
    frequencies = np.fft.rfftfreq(len(samples), 1 / RATE)
    gain = np.interp(frequencies, [0.6 * below_hz, 1.2 * below_hz], [0, 1])
    fade = np.interp(
        np.arange(len(samples)), [0, _EDGE, len(samples) - _EDGE, len(samples)], [0, 1, 1, 0]
    )
    return np.fft.irfft(np.fft.rfft(samples * fade) * gain, len(samples))


def _just_after(closures: Indices, count: int) -> Samples:
    """The weights of quasi-closed-phase analysis (Airaksinen et al., IEEE/ACM TASLP 22, 2014).

    They keep the main excitation out of the prediction, so that the formants of a high voice
    are not drawn to its harmonics.
    """
    phase = np.interp(np.arange(count), closures, np.arange(len(closures))) % 1
    corners = _QUIET_FROM + np.array([0, _RAMP, _QUIET_FOR - _RAMP, _QUIET_FOR])
    return np.interp(phase, corners, [1e-5, 1, 1, 1e-5])


def _predictors(samples: Samples, weights: Samples) -> Samples:
    """Weighted linear prediction: one inverse filter for each frame."""
    past = sliding_window_view(samples, ORDER + 1)[:, ::-1]
    frames = sliding_window_view(past, _FRAME, axis=0)[::_HOP]
    emphasis = sliding_window_view(weights[ORDER:], _FRAME)[::_HOP, None]
    covariance = (frames * emphasis) @ frames.transpose(0, 2, 1)
    ridge = (1e-7 * covariance[:, :1, :1] + 1e-300) * np.eye(ORDER)
    solved = np.linalg.solve(covariance[:, 1:, 1:] + ridge, -covariance[:, 1:, :1])[..., 0]
    return _formants_only(solved)


def _formants_only(coefficients: Samples) -> Samples:
    """A real positive root models the source's tilt, which must stay in the flow."""
    companions = np.tile(np.eye(ORDER, k=-1), (len(coefficients), 1, 1))
    companions[:, 0] = -coefficients
    roots = np.linalg.eigvals(companions).astype(complex)
    roots[(roots.imag == 0) & (roots.real > 0)] = 0
    roots /= np.maximum(np.abs(roots) ** 2, 1)  # mirrors an unstable one into the circle
    filters = np.eye(1, ORDER + 1, dtype=complex).repeat(len(roots), 0)
    for root in roots.T:
        filters[:, 1:] -= root[:, None] * filters[:, :-1]
    return np.asarray(filters.real / filters.real.sum(1, keepdims=True))


def _inverse_filtered(samples: Samples, filters: Samples) -> Samples:
    """The filter glides from each frame's centre to the next."""
    centres = ORDER + _FRAME / 2 + _HOP * np.arange(len(filters))
    times, padded = np.arange(len(samples)), np.pad(samples, (ORDER, 0))
    filtered = np.zeros(len(samples))
    for lag, taps in enumerate(filters.T):
        filtered += np.interp(times, centres, taps) * padded[ORDER - lag :][: len(samples)]
    return filtered
