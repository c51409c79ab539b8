"""Scans as one would write them without railsense. Each runs as a process of its own.

Usage: python -m benchmarks.peer_scans audio|table|comfort MODEL|RATE RECORDING SCORES
"""

import sys

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

BATCH = 256


def hybrid_features(windows, rate):
    import librosa

    power = librosa.feature.melspectrogram(y=windows, sr=rate, n_fft=1024)
    levels = np.stack([librosa.power_to_db(window) for window in power])
    mfcc = librosa.feature.mfcc(S=levels, n_mfcc=40)
    return np.hstack([mfcc.mean(axis=-1), np.abs(librosa.cqt(windows, sr=rate)).mean(axis=-1)])


def spectrograms(windows):
    """Take (n, channels, 500) at 1 kHz to the images that Keras takes."""
    from scipy.signal import spectrogram

    return np.log(spectrogram(windows, 1000, nperseg=64, noverlap=32)[2]).transpose(0, 2, 3, 1)


def audio(model, recording):
    import joblib
    import librosa

    sound, rate = librosa.load(recording, sr=None)
    windows = sliding_window_view(sound, rate)[:: rate // 2]
    batches = (windows[at : at + BATCH] for at in range(0, len(windows), BATCH))
    rows = np.vstack([hybrid_features(np.ascontiguousarray(batch), rate) for batch in batches])
    return joblib.load(model).predict_proba(rows)


def table(model, recording):
    import pandas

    from benchmarks import keras_cnn

    values = pandas.read_csv(recording).to_numpy(np.float32)[:, 1:]
    windows = sliding_window_view(values, 500, axis=0)[::250]
    network = keras_cnn.build((33, 14, values.shape[1]))
    network.load_weights(model)
    return network.predict(spectrograms(windows), batch_size=BATCH, verbose=0)


def comfort(rate, recording):
    """Return each second's vertical rms and peak, and its three comfort values over 5 s."""
    import pandas
    from pyridy.processing import ComfortProcessor
    from scipy.signal import lfilter

    rate, table = int(rate), pandas.read_csv(recording).iloc[:, 1:4]
    table -= table.mean()
    weightings = [ComfortProcessor.Wd(rate)] * 2 + [ComfortProcessor.Wb(rate)]
    felt = pandas.DataFrame(
        {it: lfilter(*w, table[it]) for it, w in zip(table, weightings, strict=True)}
    )
    seconds, vertical = table.index // rate, table.iloc[:, 2]
    levels = vertical.groupby(seconds).std(), vertical.abs().groupby(seconds).max()
    return np.column_stack([*levels, (felt**2).groupby(seconds).mean().rolling(5).mean() ** 0.5])


if __name__ == "__main__":
    kind, model, recording, scores = sys.argv[1:]
    np.savetxt(
        scores,
        {"audio": audio, "table": table, "comfort": comfort}[kind](model, recording),
        delimiter=",",
    )
