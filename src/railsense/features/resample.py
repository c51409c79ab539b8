"""Change the number of samples in a window."""

import numpy as np

from railsense.arrays import Floats


def resample(windows: Floats, length: int, *, fade: float = 0.0) -> Floats:
    """Return each window (time last) as `length` samples over the same duration.

    Cutting a cosine transform is a perfect low-pass filter that needs no sample from outside the
    window. So it adds no delay, keeps the band up to the new Nyquist frequency, and does not ring
    at the edges under an offset such as gravity. `fade` is the share of the original band, from
    its top, that is faded out.
    """
    if windows.shape[-1] == length:
        return windows
    from scipy import fft  # slow to import, and most scans never resample

    terms = fft.dct(windows, norm="forward")
    if faded := int(fade * terms.shape[-1]):
        terms[..., -faded:] *= np.linspace(1, 0, faded, dtype=np.float32)
    resampled: Floats = fft.idct(terms, n=length, norm="forward", overwrite_x=True)
    return resampled.astype(np.float32, copy=False)
