"""Arrays to arrays: no files, no labels.

Time is the last axis. Any axes may lead, and each row's result depends on that row alone.
"""

from railsense.features.constant_q import cqt, cqt_bins, cqt_frequencies
from railsense.features.mel import mel_frequencies, mel_spectrogram, mfcc
from railsense.features.stft import spectrogram

__all__ = [
    "cqt",
    "cqt_bins",
    "cqt_frequencies",
    "mel_frequencies",
    "mel_spectrogram",
    "mfcc",
    "spectrogram",
]
