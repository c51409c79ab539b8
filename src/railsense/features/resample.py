"""Change the number of samples in a window."""

import numpy as np

from railsense.arrays import Floats


def resample(windows: Floats, length: int) -> Floats:
    """Return each window (time last) as `length` samples over the same duration.

    Cutting a cosine transform is a perfect low-pass filter that needs no sample from outside the
    window. So it adds no delay, keeps the band up to the new Nyquist frequency, and does not ring
    at the edges under an offset such as gravity.
    """
    if windows.shape[-1] == length:
        return windows
    from scipy import fft  # slow to import, and most scans never resample

    terms = fft.dct(windows, norm="forward")
    resampled: Floats = fft.idct(terms, n=length, norm="forward", overwrite_x=True)
    return resampled.astype(np.float32, copy=False)
